from __future__ import annotations

import argparse
import os
from pathlib import Path

from wiescrapy.errors import InputError, needing_extra
from wiescrapy.launch.tool import Tool, add_fetch_options, fetch_options


class Command(Tool):
    """Serve an agent by the Model Context Protocol, on standard input and output.

    Its tools scrape a page into rows, read it as Markdown, learn a wrapper and run one. A page can
    mislead an agent, so private addresses and local files are refused unless you allow them here.
    """

    example = "wiescrapy mcp --allow-private wiki.internal --allow-files ~/scraping"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--allow-private",
            nargs="*",
            action="extend",
            metavar="HOST",
            help="let the agent reach these private hosts, or all if you name none",
        )
        parser.add_argument(
            "--allow-files",
            nargs="?",
            const=".",
            metavar="FOLDER",
            help="let the agent read files and save wrappers in FOLDER (default: this one)",
        )
        add_fetch_options(parser)

    def execute(self, options: argparse.Namespace) -> None:
        with needing_extra("mcp", "the server"):
            from wiescrapy.agent.server import make_server
        from scrapy.settings import Settings

        from wiescrapy.agent.access import Access
        from wiescrapy.inputs.cookies import read_sign_in
        from wiescrapy.options import Options

        arguments, settings = fetch_options(options)
        arguments |= {"render": "always"} if options.render else {}
        private = ["none"] if options.allow_private is None else options.allow_private or ["any"]
        checked = Options.parse(Settings(settings), {**arguments, "private": private})
        if checked.cookies:
            read_sign_in(checked.cookies, [])  # refuses a header, which would go to any site
        folder = (
            Path(os.path.expanduser(options.allow_files)).resolve() if options.allow_files else None
        )
        if folder and not folder.is_dir():
            raise InputError(f"{options.allow_files} is not a folder. Check the path.")
        make_server(Access(private, folder, arguments, settings)).run()
