"""A kubectl plugin that shows where node capacity went and why a pod is Pending."""

__version__ = "0.1.0"
