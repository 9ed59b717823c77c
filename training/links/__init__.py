"""Fits `models/links`: the starting weights of link and page scores. See `__main__`."""
