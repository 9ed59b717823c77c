"""The errors that reach users as one plain message."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and what to do."""


class LimitExceeded(ValueError):
    """A page is past one of the documented limits, and is skipped."""


class StoreError(Exception):
    """The store cannot be read or written. What it held before is intact."""


class StateInUse(InputError):
    """Another process is crawling with this state."""
