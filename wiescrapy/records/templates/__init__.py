"""Which pages were made from one template."""
