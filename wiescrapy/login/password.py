"""Signs in with a name and a password, by the plainest way that the site allows."""

from __future__ import annotations

import os
from typing import Any

from scrapy.settings import BaseSettings

from wiescrapy.browser import find_browser
from wiescrapy.errors import InputError, SignInError
from wiescrapy.login import plain
from wiescrapy.login.account import Account
from wiescrapy.urls import redact


def sign_in(
    account: Account, settings: BaseSettings, browser: str | None, *, render: bool
) -> dict[str, Any]:
    """Return a storage state. The password is tried once, as failed tries can lock an account."""
    try:
        state = _sign_in(account, settings, browser, render)
    except SignInError as error:
        ours, mark, quoted = str(error).partition('"')  # the site may repeat the password
        text = f"cannot sign in at {account.url}: {ours}{mark}"
        text += quoted.replace(account.password, "***")
        raise SignInError("".join(c if c.isprintable() else " " for c in redact(text))) from None

    def is_safe(entry: dict[str, Any]) -> bool:
        return not account.is_plainly_in(entry["value"])

    state["cookies"] = list(filter(is_safe, state["cookies"]))
    for origin in state["origins"]:
        origin["localStorage"] = list(filter(is_safe, origin["localStorage"]))
    return state


def _sign_in(
    account: Account, settings: BaseSettings, browser: str | None, render: bool
) -> dict[str, Any]:
    # With one of these set when it is imported, Playwright logs what it types.
    for name in ("DEBUG", "DEBUGP", "PWDEBUG"):
        os.environ.pop(name, None)
    if render:
        path = find_browser(browser)
    else:
        try:
            return plain.sign_in(account, settings)
        except plain.NeedsScripts as reason:
            try:
                path = find_browser(browser)
            except InputError as lack:
                advice = str(lack).replace("-a browser=", "--browser ")
                raise SignInError(
                    f"{reason} If scripts make the form, or it has two steps: {advice}"
                ) from None
    from wiescrapy.login import headless

    return headless.sign_in(account, settings, path)
