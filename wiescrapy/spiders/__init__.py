"""The spiders `focused` and `saved`."""
