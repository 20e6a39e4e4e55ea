"""What a pod reserves, what that leaves on a node, and what admission does to a new pod."""
