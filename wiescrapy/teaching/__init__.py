"""From any teacher to records: hold a template's pages, fit, teach a wrapper, spot-check it."""

from wiescrapy.teaching.stream import Settled, TemplateStream
from wiescrapy.teaching.teacher import Reader, Teacher

__all__ = ["Reader", "Settled", "Teacher", "TemplateStream"]
