"""Labelling by mouse: a local page that relearns the wrapper after each change."""
