import pytest
from scrapy.settings import Settings

from tests.support import crawl, crawl_words, free_port, page, run, summary_of
from wiescrapy.errors import InputError
from wiescrapy.options import Options
from wiescrapy.store import Store

EARLIER = '{"earlier": "feed"}\n'


def refused(feed, **options):
    feed.write_text(EARLIER)
    (message,) = crawl(feed=feed, status=2, **options).splitlines()
    assert feed.read_text() == EARLIER
    assert summary_of(feed)["outcome"] == "failed"
    return message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"wrapper": "missing.wrapper"}, "missing.wrapper"),
        ({"wrapper": __file__}, "wrapper"),
        ({"topci": "birds"}, "Did you mean topic?"),
        ({"budget": "many"}, "budget must be a whole number"),
        ({"strategy": "best"}, "breadth-first"),
        ({"wait": "li.tea"}, "wait works only with a browser"),
        ({"render": "auto", "browser": "no-such-browser"}, "no-such-browser was not found"),
        ({"state": f"{__file__}/state"}, "as the state"),
    ],
)
def test_bad_arguments_stop_the_crawl_before_its_first_request(serve, feed, arguments, cause):
    site = serve({})
    assert cause in refused(feed, start=site.url, **arguments)
    assert site.hits == []


def test_a_login_in_a_start_url_is_refused_and_not_shown(serve, feed):
    message = refused(feed, start=serve({}).url.replace("//", "//me:secret@"))
    assert ("HTTPAUTH_USER" in message, "secret" in message) == (True, False)


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("-O out.csv -a report=./out.csv", "report would replace the feed"),
        ("-O out.csv -a summary=link.csv", "summary would replace the feed"),
        ("-O new.csv -s WIE_REPORT=new.csv.partial", "report would replace the feed"),
        ("-O out.csv -O link.csv", "feed would replace the feed"),
        ("-O out.csv -a start=out.csv", "feed would replace the start file"),
        ("-a report=out.csv -a wrapper=out.csv", "report would replace the wrapper file"),
        ("-O s/crawl.sqlite -a state=s", "feed would replace the state"),
    ],
)
def test_no_output_replaces_another_or_an_input(serve, tmp_path, words, names):
    site = serve({"/": page("Home")})
    (tmp_path / "out.csv").write_text(site.url)
    (tmp_path / "link.csv").symlink_to("out.csv")
    done = run(*crawl_words(start=site.url), *words.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), names in done.stderr) == (2, 1, True)
    assert (site.hits, (tmp_path / "out.csv").read_text()) == ([], site.url)


@pytest.mark.parametrize("tool", ["export", "report"])
def test_no_command_writes_over_the_state_that_it_reads(tmp_path, tool):
    Store.open(str(tmp_path)).close()
    before = (file := tmp_path / "crawl.sqlite").read_bytes()
    assert "would replace the state" in run(tool, tmp_path, "-o", file).stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scrape URL --folow", "unknown option --folow. Did you mean --follow?"),
        ("scrape -fields title URL", "unknown option -fields. Did you mean --fields?"),
        ("crawl focused --budget=5", "unknown option --budget. Did you mean -a budget=…?"),
        ("export s --flaten", "unknown option --flaten. Did you mean --flatten?"),
        ("scrape urls.txt", "the file urls.txt does not exist. Check the path."),
    ],
)
def test_a_slip_on_the_command_line_is_named(serve, tmp_path, words, cause):
    done = run(*words.replace("URL", serve({}).url).split(), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, f"wiescrapy: {cause}\n")


def test_an_unwritable_feed_is_found_out_first(serve, tmp_path):
    site = serve({})
    (tmp_path / "file").touch()
    said = crawl(start=site.url, feed=tmp_path / "file" / "out.csv", status=2)
    assert "cannot write the feed" in said
    assert site.hits == []


def test_a_feed_that_appending_would_break_is_refused(serve, tmp_path):
    assert "-O" in refused(tmp_path / "out.json", start=serve({}).url, mode="-o")


def test_a_crawl_that_reads_no_start_page_keeps_the_last_feed(serve, feed):
    assert "connection refused" in refused(feed, start=f"http://127.0.0.1:{free_port()}/")
    site = serve({"/": page("Home"), "/robots.txt": "User-agent: *\nDisallow: /"})
    assert "robots.txt" in refused(feed, start=site.url)
    assert "HTTP 404" in refused(feed, start=serve({}).url)


def test_a_feed_that_cannot_be_written_to_its_end_fails_the_crawl(serve):
    said = crawl(start=serve({"/": page("Home")}).url, feed="/dev/full:jsonl", status=1)
    assert "not fully written: No space left" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"budget": "0"}, "1 or more"),
        ({"threshold": "nan"}, "from 0 to 1"),
        ({"start": "example.test"}, "begin with http"),
        ({"start": "http://me:secret@[oops"}, r"me:\*\*\*@"),
        ({"start": "example.test/list.html"}, "begin with http"),
        ({"start": "lists/monday"}, "the file lists/monday does not exist"),
        ({"start": "My URLs.CSV"}, "does not exist"),
        ({"deny": "("}, "regular expressions"),
        ({"changes": "true"}, "only with state"),
        ({"state": "redis://x"}, "postgresql://"),
        ({"wrapper": "a", "tagger": "b"}, "not both"),
    ],
)
def test_each_message_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Options.parse(Settings(), arguments)


def test_arguments_beat_settings_and_arrive_as_text(tmp_path):
    starts = tmp_path / "starts.txt"
    starts.write_bytes("# mine\r\nhttp://a.test/\r\n\r\n http://b.test/ \r\n".encode("utf-16"))
    settings = Settings({"WIE_BUDGET": 5, "WIE_TOPIC": "owls", "JOBDIR": "job"})
    options = Options.parse(settings, {"budget": "7", "changes": "False", "start": str(starts)})
    starts = ("http://a.test/", "http://b.test/")
    assert options == Options(start=starts, topic="owls", budget=7, state="job")
    with pytest.raises(InputError, match="Did you mean WIE_TOPIC"):
        Options.parse(Settings({"WIE_TOPICS": "owls"}), {})
