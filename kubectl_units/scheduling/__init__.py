"""The scheduler's filters, and the explaining and packing that are built on them."""
