"""The method as published."""

from dataclasses import dataclass


@dataclass
class PublishedMethod:
    pass


def learn_published(*a):
    raise NotImplementedError
