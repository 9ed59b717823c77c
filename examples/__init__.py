"""A small shop of our own making, and the demo that crawls it."""
