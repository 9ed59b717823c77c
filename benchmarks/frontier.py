"""CPU per page and memory while a real crawl's frontier grows to a million URLs."""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.processes import cpu_seconds, megabytes
from tests.support import Site, finish, start_crawl, wait_for

LINKS_A_PAGE = 200
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class EndlessPages:
    """Every page links to new ones only."""

    def __init__(self):
        draw = random.Random(0)
        self._words = ["".join(draw.choices(SYLLABLES, k=3)) for _ in range(50_000)]
        self._words += ["bird", "species"] * 200

    def get(self, path, missing):
        if path == "/robots.txt":
            return missing
        draw = random.Random(path)

        def words(count):
            return " ".join(draw.choices(self._words, k=count))

        items = "".join(
            f'<li><a href="/{words(1)}/{draw.getrandbits(48):x}">{words(3)}</a> {words(4)}</li>'
            for _ in range(LINKS_A_PAGE)
        )
        return f"<title>{words(4)}</title><body><p>{words(200)}</p><ul>{items}</ul>"


def main(urls: int, encoder: str, work: Path) -> None:
    step = urls // 10 // LINKS_A_PAGE
    with Site(EndlessPages()) as site:
        job = {"topic": "bird species", "budget": 11 * step, "state": work / "state"}
        process = start_crawl(start=site.url, **job, encoder=encoder, feed=work / "out.jsonl")
        used = first = None
        for tenth in range(1, 11):
            wait_for(lambda goal=tenth * step: len(site.hits) > goal, seconds=900)
            before, used = used, cpu_seconds(process.pid)
            line = f"{tenth * step * LINKS_A_PAGE:>9,} URLs: {megabytes(process.pid):4.0f} MB"
            if before is not None:
                cost = 1000 * (used - before) / step
                first = first or cost
                line += f", {cost:.1f} ms of CPU a page ({cost / first:.2f} ×)"
            print(line, flush=True)
        finish(process)
    size = sum(path.stat().st_size for path in (work / "state").iterdir())
    print(f"The state takes {size / (11 * step * LINKS_A_PAGE):.0f} bytes a URL.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--encoder", default="none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        main(options.urls, options.encoder, Path(work))
