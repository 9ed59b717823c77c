"""Which extractors a crawl has, in the order in which they are asked."""

from __future__ import annotations

from pkgutil import resolve_name

from wiescrapy.errors import InputError
from wiescrapy.extractors.protocol import Extractor, TeachingExtractor
from wiescrapy.options import Options

BUILT_IN = (
    "wiescrapy.extractors.wrappers.WrapperExtractor",
    "wiescrapy.extractors.places.PlaceExtractor",
    "wiescrapy.extractors.unlabelled.UnlabelledExtractor",
)


def load_extractors(options: Options) -> list[Extractor]:
    """Return those of the user's extractors and of ours that the options call for."""
    kinds = dict.fromkeys(map(_find, [*options.extractors, *BUILT_IN]))
    extractors = [each for kind in kinds if (each := kind.from_options(options))]
    teaching = [type(each).__name__ for each in extractors if isinstance(each, TeachingExtractor)]
    if len(teaching) > 1:
        raise InputError(f"{' and '.join(teaching)} would both hold every page. Give one of them.")
    return extractors


def _find(named: str | type) -> type[Extractor]:
    try:
        kind = resolve_name(named) if isinstance(named, str) else named
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the extractor {named}: {error}.") from error
    if not (isinstance(kind, type) and issubclass(kind, Extractor)):
        raise InputError(f"{named} is not a subclass of wiescrapy.extractors.Extractor.")
    return kind
