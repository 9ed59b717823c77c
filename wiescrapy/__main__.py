"""The `wiescrapy` command: Scrapy's, with this project's settings, from any folder."""

from __future__ import annotations

import os
import sys

from scrapy.cmdline import execute


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "wiescrapy.settings"
    execute(["wiescrapy", *sys.argv[1:]])


if __name__ == "__main__":
    main()
