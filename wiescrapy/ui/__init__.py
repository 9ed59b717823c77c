"""The labelling page and the run report."""
