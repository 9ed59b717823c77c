"""From any teacher to records: hold a template's pages, fit, teach a wrapper, spot-check it."""

from wiescrapy.records.readers import Reader, Teacher
from wiescrapy.teaching.stream import Settled, TemplateStream

__all__ = ["Reader", "Settled", "Teacher", "TemplateStream"]
