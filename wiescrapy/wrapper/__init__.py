"""Wrappers: per-field classifiers with best-path decoding, inspired by Sleiman and Corchuelo."""

from wiescrapy.wrapper.drift import DriftMonitor
from wiescrapy.wrapper.examples import Example, read_examples
from wiescrapy.wrapper.extraction import Extraction, Location
from wiescrapy.wrapper.wrapper import Wrapper
from wiescrapy.wrapper.wrapper_set import WrapperSet

__all__ = [
    "DriftMonitor",
    "Example",
    "Extraction",
    "Location",
    "Wrapper",
    "WrapperSet",
    "read_examples",
]
