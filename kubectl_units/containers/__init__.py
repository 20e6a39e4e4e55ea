"""The container's side: what its figures mean to the kernel and to a JVM, and which are mistakes."""
