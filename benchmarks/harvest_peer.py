"""Crawl4AI's best-first crawler, run by the Python of an environment of its own.

It reads a JSON list of crawls from its input, and writes each one's URLs in the order of fetching.
"""

import asyncio
import json
import os
import re
import sys
import tempfile


def refuse_other_hosts(event, arguments):
    """Saved pages link to real hosts, and no benchmark may reach those."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host != "127.0.0.1":
        raise PermissionError(f"{host} is not on loopback")


async def crawl(seeds, topic, budget):
    from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
    from crawl4ai.deep_crawling import BestFirstCrawlingStrategy
    from crawl4ai.deep_crawling.filters import FilterChain, URLPatternFilter
    from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer

    words = [word for word in re.findall(r"\w+", topic.lower()) if word not in ("and", "of", "the")]
    # It takes one start URL, so several are given as a saved queue.
    queue = [{"score": -9, "depth": 0, "url": url, "parent_url": None} for url in seeds]
    strategy = BestFirstCrawlingStrategy(
        max_depth=1000,
        max_pages=budget,
        url_scorer=KeywordRelevanceScorer(words),
        filter_chain=FilterChain([URLPatternFilter(re.compile(r"^http://127\.0\.0\.1:"))]),
        resume_state={"queue_items": queue},
    )
    config = CrawlerRunConfig(
        deep_crawl_strategy=strategy,
        cache_mode=CacheMode.BYPASS,
        markdown_generator=no_markdown(),
        stream=True,
        verbose=False,
        mean_delay=0,
        max_range=0,
    )
    async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy()) as crawler:
        return [result.url async for result in await crawler.arun(seeds[0], config)]


def no_markdown():
    """Markdown takes most of its time, and has no part in its order."""
    from crawl4ai import DefaultMarkdownGenerator

    class Skipping(DefaultMarkdownGenerator):
        def generate_markdown(self, input_html, **options):
            return super().generate_markdown("", **options)

    return Skipping()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {
            "CRAWL4AI_TELEMETRY": "0",
            "DO_NOT_TRACK": "1",
            "CRAWL4_AI_BASE_DIRECTORY": home,
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "no_proxy": "*",
        }
        sys.addaudithook(refuse_other_hosts)
        output, sys.stdout = sys.stdout, sys.stderr
        json.dump([asyncio.run(crawl(**job)) for job in json.load(sys.stdin)], output)
