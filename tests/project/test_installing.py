import os
import subprocess
import sys

import pytest

from examples import shop
from tests.places import hotel_site
from tests.support import FAST, ROOT, read_lines


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in found if "__pycache__" not in path.parts}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job_from_anywhere(source, checkout, serve, tmp_path):
    def call(*words, **options):
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    pip, offline = (
        [sys.executable, "-m", "pip"],
        ["--no-deps", "--no-build-isolation", "--no-index"],
    )
    package, target = f"git+{checkout.as_uri()}", tmp_path / "installed"
    if source == "wheel":
        call(*pip, "wheel", *offline, checkout)
        (package,) = tmp_path.glob("*.whl")
    call(*pip, "install", *offline, "--no-compile", "--target", target, package)
    assert files_in(checkout / "wiescrapy") <= files_in(target / "wiescrapy")
    assert files_in(checkout / "models") == files_in(target / "wiescrapy" / "models")

    inside = {"env": {**os.environ, "PYTHONPATH": str(target)}}
    where = "import wiescrapy.models as m; print(m.__file__)"
    assert call(sys.executable, "-c", where, **inside).startswith(str(target))
    site, command = serve(shop.make_pages()), target / "bin" / "wiescrapy"
    examples = (ROOT / "examples" / "books.jsonl").read_text()
    (tmp_path / "books.jsonl").write_text(examples.replace("http://127.0.0.1:8000", site.url))
    call(command, "learn", "books.jsonl", "-o", "books.wrapper", **inside)
    crawl = [command, "crawl", "focused", *FAST, "-O", "out.jsonl"]
    call(*crawl, "-a", f"start={site.url}", "-a", "wrapper=books.wrapper", **inside)
    assert len(read_lines(tmp_path / "out.jsonl")) == 120
    hotels = serve(hotel_site(3)[0])
    call(*crawl, "-a", f"start={hotels.url}", "-a", "tagger=places-zh", **inside)
    assert len(read_lines(tmp_path / "out.jsonl")) == 3
