"""What a wrapper's file holds."""

from __future__ import annotations

from dataclasses import dataclass

from wiescrapy.wrapper.conversion import check_type
from wiescrapy.wrapper.networks import NetworkName
from wiescrapy.wrapper.paper import PublishedMethod
from wiescrapy.wrapper.profile import Profile
from wiescrapy.wrapper.reading.method import BestPathMethod


@dataclass
class Model:
    """Everything that a wrapper's file holds."""

    fields: list[str]
    types: dict[str, str]
    profiles: dict[str, Profile]
    network: NetworkName
    best_path: BestPathMethod | None
    published: PublishedMethod | None

    def __post_init__(self) -> None:
        if (self.best_path is None) == (self.published is None):
            raise ValueError("it has no transducer")
        for name, declared in self.types.items():
            check_type(name, declared)

    @property
    def method(self) -> BestPathMethod | PublishedMethod:
        method = self.best_path or self.published
        assert method is not None
        return method
