"""Extractors as a user would write them."""

import os
import signal
import time

from wiescrapy.extractors import Extractor


class Headings(Extractor):
    columns = ("heading", "process")

    def extract(self, page):
        if page.title == "Crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if page.title == "Slow":
            time.sleep(600)
        if page.title == "Greedy":
            bytearray(2**33)
        if page.title == "Faulty":
            raise KeyError("price")
        if page.title != "Skip":
            return [{"heading": page.selector.css("h1::text").get(), "process": os.getpid()}]
        return None
