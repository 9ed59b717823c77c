"""One script for each model in `models/`: it fits, cross-validates by site, and writes."""
