"""Whether a site has taken the password. Few say so by their status, so the page must tell."""

from __future__ import annotations

import re
from typing import Any

from wiescrapy.crawl.logins import SIGN_OUT
from wiescrapy.errors import SignInError
from wiescrapy.page import Element, Page, is_visible, text_in
from wiescrapy.page.notices import SHORT_PAGE, find_notice
from wiescrapy.page.visibility import is_unseen

BY_HAND = "Sign in by hand, without --user, on a machine with a screen."

_CAPTCHA = re.compile(r"captcha|turnstile", re.IGNORECASE)
_CODE = re.compile(r"one-time-code|(?<![a-z])(?:t?otp|[2m]fa)|verification.?code", re.IGNORECASE)
_ERROR = re.compile(r"error|danger|invalid|fail", re.IGNORECASE)
_REFUSED = re.compile(
    r"\b(?:wrong|incorrect|invalid|failed|denied|locked|falsch|ungültig|incorrect[aeo]|неверн)|错误",
    re.IGNORECASE,
)
_LONGEST_QUOTED = 200


def check_no_captcha(form: Element) -> None:
    """Asked before the password is sent, as a failed try may count towards locking the account."""
    for each in form.iter("div", "img", "input", "span"):
        names = " ".join(each.get(key, "") for key in ("class", "id", "name", "src"))
        if _CAPTCHA.search(names) and each.get("type") != "hidden" and is_visible(each):
            raise SignInError(f"the form has a captcha. {BY_HAND}")


def check_signed_in(
    before: Page, after: Page, status: int, *, has_form: bool, has_changed: bool
) -> None:
    """`status` answered the password. `has_changed` is other evidence, such as a new cookie."""
    old = set(_complaints(before))
    said = next((f' It says: "{text}"' for text in _complaints(after) if text not in old), "")
    has_left = _signs_out(after) and not _signs_out(before)
    notice = None if has_left else find_notice(after)
    if notice and notice.kind == "challenge":
        raise SignInError(f"the site asks for a captcha. {BY_HAND}")
    if status >= 400:
        raise SignInError(f"the site answered HTTP {status}.{said}")
    if _asks_for_code(after) and not _asks_for_code(before):
        raise SignInError(f"the site asks for a code as well. {BY_HAND}")
    if has_left:
        return
    if has_form:
        raise SignInError(
            f"the site shows its form again.{said or ' Check the name and password.'}"
        )
    if said or (notice and notice.kind == "trouble" and len(after.text) < SHORT_PAGE):
        raise SignInError("the site refused." + (said or f' It says: "{notice and notice.text}"'))
    if not has_changed:
        raise SignInError("nothing shows that the site took the password. Check it, and the name.")


def _signs_out(page: Page) -> bool:
    controls = page.root.iter("a", "form", "button")
    texts = (f"{e.get('href', '')} {e.get('action', '')} {text_in(e)[:40]}" for e in controls)
    return any(map(SIGN_OUT.search, texts))


def _asks_for_code(page: Page) -> bool:
    shown = (e for e in page.root.iter("input") if e.get("type") != "hidden" and is_visible(e))
    return any(_CODE.search(f"{e.get('name')} {e.get('autocomplete')}") for e in shown)


def _complaints(page: Page) -> list[str]:
    """Return the texts that are marked up as errors, or else worded as refusals."""
    elements: Any = page.root.xpath("//body//*[@class or @id or @role]")
    shown = (e for e in elements if not any(map(is_unseen, (e, *e.iterancestors()))))
    texts = [
        text
        for each in shown
        if _ERROR.search(names := f"{each.get('class')} {each.get('id')} {each.get('role')}")
        or ("alert" in names and _REFUSED.search(text_in(each)))
        if each.find(".//input") is None and (text := text_in(each))
    ]
    if len(page.text) < SHORT_PAGE:
        seen = (text for n, text in enumerate(page.texts.strings) if not page.texts.unseen[n])
        texts += filter(_REFUSED.search, seen)
    return [text for text in texts if len(text) <= _LONGEST_QUOTED]
