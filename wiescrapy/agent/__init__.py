"""The Model Context Protocol server: the Python interface as tools for an agent."""
