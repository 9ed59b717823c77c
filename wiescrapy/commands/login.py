from __future__ import annotations

import argparse
import json

from wiescrapy.commands import Tool
from wiescrapy.errors import InputError
from wiescrapy.files import check_writable, replacing


class Command(Tool):
    """Open a browser to sign in to a site, and save its cookies for crawls.

    Sign in, then press Enter here or close the window. The file can be read by you alone, and
    holds only what belongs to the site at URL. Give it to any command as -a cookies=FILE.
    """

    example = "wiescrapy login https://shop.example/ -o shop.cookies.json"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="a page of the site")
        parser.add_argument("-o", "--output", metavar="FILE", help="default: HOST.cookies.json")
        parser.add_argument("--browser", metavar="PATH", help="Chromium, if it is not on the PATH")

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.browser.login import sign_in
        from wiescrapy.urls import is_web_url, locate

        if not is_web_url(options.url):
            raise InputError("give a URL that begins with http:// or https://.")
        output = options.output or f"{locate(options.url).host}.cookies.json"
        check_writable(output, "file of cookies")
        print("Sign in in the browser. Then press Enter here, or close its window.", flush=True)
        state = sign_in(options.url, options.browser)
        if not (state["cookies"] or state["origins"]):
            raise InputError("the site has set no cookie, so nothing was saved. Did you sign in?")
        with replacing(output, private=True) as file:
            file.write(json.dumps(state, indent=1).encode())
        print(f"Wrote {output}. Crawl with -a cookies={output}")
