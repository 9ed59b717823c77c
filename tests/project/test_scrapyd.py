import json
import os
import shlex
import shutil
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from examples import shop
from tests.places import hotel_site
from tests.support import ROOT, free_port, read_lines, require, summary_of, titles, tree, wait_for

PROGRAMS = Path(sys.executable).parent
CONFIGURATION = "[scrapyd]\nhttp_port = {port}\nbind_address = 127.0.0.1\npoll_interval = 0.1\n"


class Scrapyd:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, name, fields=None):
        data = fields and urllib.parse.urlencode([("project", "wiescrapy"), *fields]).encode()
        with (
            suppress(urllib.error.URLError),
            self._opener.open(f"{self.url}/{name}", data) as reply,
        ):
            return json.load(reply)

    def schedule(self, spider, feed=None, **arguments):
        settings = ["DOWNLOAD_DELAY=0", "AUTOTHROTTLE_ENABLED=0"]
        settings += [
            f"FEEDS={json.dumps({str(feed): {'format': 'jsonl', 'overwrite': True}})}"
        ] * bool(feed)
        fields = [("spider", spider), *arguments.items(), *(("setting", s) for s in settings)]
        return self.ask("schedule.json", fields)["jobid"]

    def wait(self, job):
        wait_for(lambda: self.ask(f"status.json?job={job}")["currstate"] == "finished")
        (log,) = self.folder.glob(f"logs/wiescrapy/*/{job}.log")
        assert "Traceback" not in log.read_text(), log.read_text()
        return log


@pytest.fixture(scope="module")
def scrapyd(checkout, tmp_path_factory):
    program = require(shutil.which("scrapyd", path=PROGRAMS), "scrapyd is not installed")
    daemon = Scrapyd(tmp_path_factory.mktemp("scrapyd"))
    (daemon.folder / "scrapyd.conf").write_text(CONFIGURATION.format(port=daemon.port))
    environment = {k: v for k, v in os.environ.items() if k != "SCRAPY_SETTINGS_MODULE"}
    words = [program, "--pidfile=", "--logfile=daemon.log"]
    with subprocess.Popen(words, cwd=daemon.folder, env=environment) as process:
        try:
            wait_for(lambda: daemon.ask("daemonstatus.json"))
            project = shutil.copytree(checkout, daemon.folder / "project")
            configuration = (project / "scrapy.cfg").read_text()
            (project / "scrapy.cfg").write_text(configuration.replace("6800", str(daemon.port)))
            deployed = subprocess.run(
                [PROGRAMS / "scrapyd-deploy"], cwd=project, capture_output=True, text=True
            )
            assert '"spiders": 2' in deployed.stdout, deployed.stdout + deployed.stderr
            yield daemon
        finally:
            process.terminate()


pytestmark = pytest.mark.xdist_group("scrapyd")


def test_both_spiders_run_from_the_egg_with_their_models(scrapyd, serve, tmp_path, book_wrapper):
    site, (pages, places) = serve(shop.make_pages()), hotel_site(8)
    (tmp_path / "saved").mkdir()
    for number, path in enumerate(places):
        (tmp_path / "saved" / f"{number}.html").write_text(pages[path])
    books, hotels, report = tmp_path / "books.jsonl", tmp_path / "hotels.jsonl", tmp_path / "r.html"
    arguments = {"start": site.url, "topic": "bird species", "wrapper": book_wrapper, "budget": 200}
    arguments |= {"render": "never", "changes": "False", "state": tmp_path / "s", "report": report}
    jobs = [
        scrapyd.schedule("focused", books, **arguments),
        scrapyd.schedule("saved", hotels, path=tmp_path / "saved", tagger="places-zh"),
    ]
    for job, feed in zip(jobs, (books, hotels), strict=True):
        assert "Finished after" in scrapyd.wait(job).read_text()
        assert (summary_of(feed)["outcome"], summary_of(feed)["job"]) == ("finished", job)
    assert len(read_lines(books)) == 24
    assert "Owls of the North" in report.read_text()
    assert sorted((r["name"], r["address"]) for r in read_lines(hotels)) == sorted(places.values())


def test_cancelling_loses_nothing(scrapyd, serve, feed, tmp_path):
    site = serve(tree(120), latency=0.2)
    arguments = {"start": f"{site.url}/0", "state": tmp_path / "s"}
    job = scrapyd.schedule("focused", feed, **arguments)
    wait_for(lambda: len(site.fetched) > 8)
    scrapyd.ask("cancel.json", [("job", job)])
    scrapyd.wait(job)
    assert summary_of(feed)["outcome"] == "interrupted"
    assert len(read_lines(feed)) == len(site.fetched) < 120
    site.latency = 0
    scrapyd.wait(scrapyd.schedule("focused", feed, **arguments))
    assert titles(feed) == sorted(f"Page {n}" for n in range(120))
    assert len(site.fetched) == 120


def test_a_job_with_bad_input_leaves_a_summary_beside_its_log(scrapyd):
    summary = summary_of(scrapyd.wait(scrapyd.schedule("focused", budget="lots")))
    assert (summary["outcome"], "budget" in summary["problems"][0]) == ("failed", True)


def test_the_shipped_cron_line_and_service_run(scrapyd, serve, tmp_path, book_wrapper):
    site = serve({"/": shop.make_pages()["/book/owls-of-the-north"]})
    shutil.copy(book_wrapper, tmp_path)

    def line(name, mark):
        text = (ROOT / "examples" / "schedule" / name).read_text()
        text = text.replace("https://books.example", site.url).replace("/srv/crawls", str(tmp_path))
        return text.partition(mark)[2].splitlines()[0]

    cron = line("wiescrapy.cron", "* * * ").replace("\\%", "%").replace(":6800", f":{scrapyd.port}")
    subprocess.run(cron, shell=True, check=True)
    (first,) = wait_for(lambda: list(tmp_path.glob("books-*.jsonl.summary.json")))
    scrapyd.wait(json.loads(first.read_text())["job"])
    words = shlex.split(line("wiescrapy.service", "bin/wiescrapy").replace("%%", "%"))
    subprocess.run([PROGRAMS / "wiescrapy", *words], cwd=tmp_path, check=True)
    assert [titles(feed) for feed in sorted(tmp_path.glob("books-*.jsonl"))] == [
        ["Owls of the North"],
        [],
    ]
