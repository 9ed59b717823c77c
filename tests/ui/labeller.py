"""The real `label` command, driven by mouse in headless Chromium."""

import re
import signal
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import command

CHANGES = re.compile(
    r"/(state|label|unlabel|accept|reject|take-back|rename|type|add-column|choose|complete|..do)$"
)
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2",
]


@contextmanager
def launch(chromium):
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@contextmanager
def serving(folder, *words):
    """Yield the address that the command prints."""
    words = command("label", "--no-open", *words)
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("Label at")).split()[-1]
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)


class Labeller:
    def __init__(self, tab, url):
        self.tab, self.frame = tab, tab.frame_locator("#frame")
        tab.goto(url)
        self.settle()

    def settle(self):
        self.tab.wait_for_selector("#frame[data-ready]")
        self.tab.wait_for_selector("body[data-guessed]")

    @contextmanager
    def changing(self):
        """Wait, after the block, until the guesses for what it did are shown."""
        with self.tab.expect_response(CHANGES):
            yield
        self.settle()

    def press(self, name, within=None):
        with self.changing():
            (within or self.tab).get_by_role("button", name=name, exact=True).first.click()

    def keep_columns(self, names):
        """Of the columns that were found, keep these under new names, and remove the rest."""
        for name in self.columns():
            if name not in names:
                with self.changing():
                    self.tab.get_by_title(f"Remove the field {name}", exact=True).click()
        for old, new in names.items():
            if old != new:
                self.tab.once("dialog", lambda dialog, new=new: dialog.accept(new))
                self.press(old, self.tab.locator("thead"))

    def columns(self):
        return self.tab.locator("thead").get_by_title("Rename").all_text_contents()

    def start_from_nothing(self):
        if (menu := self.tab.get_by_label("What to read")).count():
            with self.changing():
                menu.select_option("only what I label")

    def label(self, target, field, **options):
        (self.frame.locator(target).first if isinstance(target, str) else target).click()
        self.name(field, **options)

    def name(self, field, kind=None, many=False, clash=None):
        picker = self.tab.locator("#picker")
        expect(picker).to_be_visible()
        if kind:
            picker.get_by_text(kind, exact=True).first.click()
        picker.locator("#many").set_checked(many)
        known = picker.locator("#known").get_by_role("button", name=field, exact=True)
        with self.changing():
            if known.count():
                known.click()
            else:
                picker.locator("#name").fill(field)
                picker.get_by_role("button", name="Label", exact=True).click()
        if clash:
            with self.changing():
                picker.locator(f"#clash [value={clash}]").click()

    def select(self, element, text):
        """Drag the mouse over `text` in an element."""
        element.scroll_into_view_if_needed()
        left, right, top, bottom = element.evaluate(
            """(element, text) => {
                const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
                while (!walker.nextNode().data.includes(text));
                const node = walker.currentNode, start = node.data.indexOf(text);
                const range = new Range();
                range.setStart(node, start);
                range.setEnd(node, start + text.length);
                const boxes = [...range.getClientRects()], [first, last] = [boxes[0], boxes.at(-1)];
                const middle = (box) => box.top + box.height / 2;
                return [first.left, last.right, middle(first), middle(last)];
            }""",
            text,
        )
        # Playwright's own drag waits for a timer in each frame, and the sandbox runs none.
        origin = self.tab.locator("#frame").bounding_box()
        session = self.tab.context.new_cdp_session(self.tab)
        start, end = (left + 1, top), (right - 1, bottom)
        for kind, (x, y) in {"Pressed": start, "Moved": end, "Released": end}.items():
            event = {"type": f"mouse{kind}", "x": origin["x"] + x, "y": origin["y"] + y}
            session.send("Input.dispatchMouseEvent", {**event, "button": "left", "clickCount": 1})

    def rows(self, kind):
        """Return the values in the table's rows of a kind: `found`, `labelled`, `guess`…."""
        return self.tab.locator(f"tr.{kind}").evaluate_all(
            "rows => rows.map(row => [...row.querySelectorAll('.value')].map(value => value.title))"
        )
