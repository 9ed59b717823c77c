"""Starts a crawl from a command or a Python call, in a process of its own."""
