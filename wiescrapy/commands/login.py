from __future__ import annotations

import argparse
import getpass
import json
import sys
from typing import Any
from urllib.parse import urlsplit

from wiescrapy.errors import InputError, SignInError
from wiescrapy.files import check_writable, replacing
from wiescrapy.launch.tool import Tool, add_settings_option, parse_pairs


class Command(Tool):
    """Sign in to a site, and save its cookies for crawls.

    With --user it needs no screen: it asks for the password, or reads it from a pipe, and fills in
    the site's form. Otherwise it opens a browser: sign in, then press Enter here or close the
    window. The file can be read by you alone, and holds only what belongs to the site at URL. Give
    it to any command as -a cookies=FILE.
    """

    example = "wiescrapy login https://shop.example/ --user ann -o shop.cookies.json"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="a page of the site")
        parser.add_argument("--user", metavar="NAME", help="sign in as NAME, with no screen")
        parser.add_argument(
            "-o", "--output", metavar="FILE", help="the file to write (default: HOST.cookies.json)"
        )
        parser.add_argument(
            "--render", action="store_true", help="use a browser even for a plain form"
        )
        parser.add_argument(
            "--browser", metavar="PATH", help="the path of Chromium, if it is not on the PATH"
        )
        add_settings_option(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:  # which are not shown, as one may be the password
            self._parser.exit(
                2,
                "wiescrapy: unknown argument. A password is asked for or piped in, and is never an "
                "argument. See --help.\n",
            )

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.teaching.sites import site_of
        from wiescrapy.urls import is_web_url, locate

        if not is_web_url(options.url):
            raise InputError("give a URL that begins with http:// or https://.")
        if options.user is not None and urlsplit(options.url).username is not None:
            raise InputError("the URL has a login in it. Take that out, and give --user NAME.")
        output = options.output or f"{locate(options.url).host}.cookies.json"
        check_writable(output, "file of cookies")
        state = _by_hand(options) if options.user is None else _by_password(options)

        def is_own(other: str) -> bool:
            return site_of(other).partition(":")[0] == site_of(options.url).partition(":")[0]

        # Not those of a provider that the user signed in through.
        state = {
            "cookies": [c for c in state["cookies"] if is_own(f"http://{c['domain'].lstrip('.')}")],
            "origins": [each for each in state["origins"] if is_own(each["origin"])],
        }
        if not (state["cookies"] or state["origins"]):
            raise SignInError("the site has set no cookie, so nothing was saved.")
        with replacing(output, private=True) as file:
            file.write(json.dumps(state, indent=1).encode())
        print(f"Wrote {output}. Crawl with -a cookies={output}")


def _by_hand(options: argparse.Namespace) -> dict[str, Any]:
    from wiescrapy.login.window import sign_in

    print("Sign in in the browser. Then press Enter here, or close its window.", flush=True)
    return sign_in(options.url, options.browser)


def _by_password(options: argparse.Namespace) -> dict[str, Any]:
    from scrapy.settings import Settings

    from wiescrapy.crawl.defaults import SETTINGS
    from wiescrapy.login.account import Account
    from wiescrapy.login.password import sign_in

    if not options.user.strip():
        raise InputError("--user needs a name.")
    settings = Settings(SETTINGS | parse_pairs("-s", options.crawl_settings))
    account = Account(options.url, options.user, _read_password(options.user))
    return sign_in(account, settings, options.browser, render=options.render)


def _read_password(user: str) -> str:
    try:
        if sys.stdin.isatty():
            password = getpass.getpass(f"Password for {user}: ")
        else:
            password = sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeError:
        raise InputError("the password is not in UTF-8.") from None
    except EOFError:
        password = ""
    if not password:
        raise InputError("there is no password. Type it when asked, or pipe it in as one line.")
    return password
