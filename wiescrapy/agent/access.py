"""What the person who starts the server lets an agent reach. A page can mislead an agent."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wiescrapy.errors import InputError
from wiescrapy.inputs.cookies import read_sign_in
from wiescrapy.urls import is_web_url, redact


@dataclass(frozen=True)
class Access:
    private: Sequence[str]
    """The crawl's argument of that name."""
    folder: Path | None
    arguments: Mapping[str, Any]
    settings: Mapping[str, Any]

    def path(self, given: str) -> str:
        if self.folder is None:
            raise InputError(
                f"{redact(given)!r} is taken for a local file, and those are refused. Only the "
                "user can allow them, by starting the server with --allow-files FOLDER."
            )
        # Links are resolved, and nothing tells whether a file outside exists.
        path = Path(os.path.realpath(self.folder / given.strip().replace("\0", "")))
        if not path.is_relative_to(self.folder):
            raise InputError(f"{redact(given)!r} is outside {self.folder}, the folder allowed.")
        return str(path)

    def source(self, given: str) -> str:
        """Return a URL as it is, or an allowed path."""
        if is_web_url(given) and not os.path.exists(given):
            return given
        if not self.folder or "://" in given:
            raise InputError(
                f"{redact(given)!r} is not a URL that begins with http:// or https://. A local "
                "file is given by its path, if the user started the server with --allow-files."
            )
        return self.path(given)

    def arguments_for(self, urls: Sequence[str]) -> dict[str, Any]:
        arguments = {**self.arguments, "private": list(self.private)}
        if cookies := arguments.get("cookies"):
            try:
                read_sign_in(os.path.expanduser(cookies), urls)
            except InputError:  # they are another site's
                del arguments["cookies"]
        return arguments
