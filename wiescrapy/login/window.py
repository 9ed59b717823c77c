"""A browser with a window and a network of its own, for a person to sign in with."""

from __future__ import annotations

import sys
import threading
from contextlib import suppress
from typing import Any

from wiescrapy.browser import QUIET_FLAGS, find_browser
from wiescrapy.errors import InputError

_POLL_MILLISECONDS = 300


def sign_in(url: str, browser: str | None) -> dict[str, Any]:
    """Return the browser's storage state, once Enter is pressed or the window closed."""
    path = find_browser(browser)
    from playwright.sync_api import Error, sync_playwright

    done = threading.Event()

    def wait_for_enter() -> None:
        if sys.stdin.readline():
            done.set()

    threading.Thread(target=wait_for_enter, daemon=True).start()
    with sync_playwright() as playwright:
        try:
            window = playwright.chromium.launch(
                executable_path=path, headless=False, args=QUIET_FLAGS
            )
        except Error as error:
            raise InputError(
                "the browser cannot open a window here. Give --user NAME, or sign in on a machine "
                "with a screen and copy the file."
            ) from error
        context = window.new_context(no_viewport=True)
        try:
            context.new_page().goto(url)
        except Error as error:
            raise InputError(f"cannot open {url}: {error.message.splitlines()[0]}") from error
        # Closing the last window may end the browser, so the cookies are noted all along.
        state: Any = {"cookies": [], "origins": []}
        with suppress(Error):
            while context.pages and not done.is_set():
                state["cookies"] = context.cookies()
                context.pages[0].wait_for_timeout(_POLL_MILLISECONDS)
        with suppress(Error):
            state = context.storage_state()
    return dict(state)
