"""What a node should hold back from pods, by its provider's rules or by a kubelet configuration."""
