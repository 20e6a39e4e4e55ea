"""The typed Kubernetes objects that the rest of the package sees, with only the fields it uses."""
