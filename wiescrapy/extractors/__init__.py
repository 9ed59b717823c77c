"""The ways from a page to records. Each is a plug-in, and a user can add one."""

from wiescrapy.extractors.protocol import Extractor, Found, TeachingExtractor

__all__ = ["Extractor", "Found", "TeachingExtractor"]
