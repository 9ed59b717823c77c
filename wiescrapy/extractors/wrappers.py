from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import Self

from wiescrapy.extractors.protocol import Extractor, Found
from wiescrapy.options import Options
from wiescrapy.page import Page
from wiescrapy.urls import digest


class WrapperExtractor(Extractor):
    """Reads each page with the one of the user's wrappers that fits it best."""

    when_empty = (
        "no page was like the wrapper's examples. Start nearer to such pages, or raise the budget."
    )

    def __init__(self, options: Options) -> None:
        from wiescrapy.wrapper import DriftMonitor, WrapperSet

        super().__init__(options)
        assert options.wrapper is not None
        self._all = WrapperSet.load(options.wrapper)
        wrappers = self._all.wrappers
        self._for_detail_pages = WrapperSet(
            {n: w for n, w in wrappers.items() if not w.reads_lists}
        )
        self._named = Path(options.wrapper).is_dir()
        self._monitors = {name: DriftMonitor(wrapper) for name, wrapper in wrappers.items()}
        if not any(each.is_table for each in wrappers.values()):
            self.columns = [*self._all.fields, "_url", "_confidence", *["_wrapper"] * self._named]
        self.fingerprint = digest(b"".join(each.to_bytes() for each in wrappers.values())).hex()
        self.reads_json = any(each.reads_json for each in wrappers.values())
        self.reads_lists = any(each.reads_lists for each in wrappers.values())

    @classmethod
    def from_options(cls, options: Options) -> Self | None:
        return cls(options) if options.wrapper else None

    def extract(self, page: Page, detail_page: bool = False) -> Found | None:
        best = (self._for_detail_pages if detail_page else self._all).best(page)
        if best is None:
            return None
        name, read = best
        named = {"_wrapper": name} if self._named else {}
        records = [
            {**record, "_url": page.url, **named, "_confidence": round(confidence, 3)}
            for record, confidence in zip(read.records, read.confidences, strict=True)
        ]
        observation = name, read.texts, read.unparsed
        return Found(records, self._all.wrappers[name].reads_lists, observation)

    def extract_own_page(self, page: Page) -> Found | None:
        return self.extract(page, detail_page=True)

    def observe(self, found: Found, notes: Counter[str]) -> None:
        from wiescrapy.wrapper import Extraction

        name, texts, unparsed = found.observation
        self._monitors[name].observe(Extraction(fits=True, texts=texts))
        for field, count in unparsed.items():
            notes[f"values of {field} kept as text"] += count

    def state(self) -> bytes:
        return json.dumps([monitor.state() for monitor in self._monitors.values()]).encode()

    def restore(self, state: bytes) -> None:
        saved = json.loads(state)
        # By position, as a wrapper's file may have been renamed. Format 1 had them by name.
        states = saved.values() if isinstance(saved, dict) else saved
        for monitor, each in zip(self._monitors.values(), states, strict=True):
            monitor.restore(each)

    def warnings(self) -> list[str]:
        monitors = self._monitors.items()
        return [f"{name}: {text}" for name, monitor in monitors for text in monitor.warnings()]

    def problems(self) -> list[str]:
        return [
            f"the wrapper {name} has drifted: {', '.join(fields)} came out empty on most pages "
            "that fit it. The records are kept. Mend it with `wiescrapy repair`."
            for name, monitor in self._monitors.items()
            if (fields := monitor.emptied())
        ]
