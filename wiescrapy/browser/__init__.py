"""Pages that need JavaScript, through scrapy-playwright and the user's own Chromium."""

from __future__ import annotations

import shutil
import subprocess
from importlib import import_module

from scrapy.settings import Settings

from wiescrapy.errors import InputError, needing_extra

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
QUIET_FLAGS = ("--disable-background-networking", "--disable-component-update", "--disable-sync")
_FLAGS = (
    *QUIET_FLAGS,
    # The browser itself can reach nothing: Scrapy makes each request for it.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)


def find_browser(named: str | None) -> str:
    """Return the path of a browser that starts, or raise."""
    with needing_extra("browser", "rendering"):
        import_module("scrapy_playwright")
    path = next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)
    if path is None:
        raise InputError(
            f"rendering needs a browser, and {named or 'Chromium'} was not found. "
            "Install Chromium, or name it with -a browser=PATH."
        )
    try:
        subprocess.run([path, "--version"], check=True, capture_output=True, timeout=30)
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(f"the browser {path} does not start: {error}") from error
    return path


def configure(settings: Settings, browser: str | None) -> None:
    """Point scrapy-playwright at a browser."""
    options = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    path = find_browser(browser or options.get("executable_path"))
    options |= {"executable_path": path, "args": [*_FLAGS, *options.get("args", ())]}
    settings.set("PLAYWRIGHT_RESTART_DISCONNECTED_BROWSER", False, "cmdline")  # we replace it
    # Ctrl-C is Scrapy's to handle: the pages under way should finish.
    settings.set("PLAYWRIGHT_LAUNCH_OPTIONS", {"handle_sigint": False, **options}, "cmdline")
