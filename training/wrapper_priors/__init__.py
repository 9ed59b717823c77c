"""Fits `models/wrapper-priors`. See `__main__`."""
