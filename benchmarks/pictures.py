"""Takes the manual's pictures of the labelling page and the report, from the example shop."""

import shutil
import tempfile
from pathlib import Path

from examples import demo, shop
from tests.support import ROOT, Site
from tests.ui.labeller import Labeller, launch, serving

PICTURES = ROOT / "docs" / "pictures"

with tempfile.TemporaryDirectory() as name, launch(shutil.which("chromium")) as browser:
    work, tab = Path(name), browser.new_page(viewport={"width": 1280, "height": 800})
    with Site(shop.make_pages()) as site:
        shelves = [f"{site.url}/shelf/{shelf}/1" for shelf in ("birds", "sailing")]
        with serving(work, *shelves, "-o", "books.wrapper") as url:
            Labeller(tab, url).label("h1", "shelf")
            tab.mouse.move(0, 0)
            tab.wait_for_selector(".mark span")
            tab.screenshot(path=PICTURES / "label.png")
    demo.main(work / "demo")
    tab.goto((work / "demo" / "report.html").as_uri())
    top = {"x": 0, "y": 0, "width": 1280, "height": 1500}
    tab.screenshot(path=PICTURES / "report.png", full_page=True, clip=top)
