"""What crawls and `learn` import. None of it installs a reactor or starts a thread."""

import gc
from importlib import import_module
from pathlib import Path

from scrapy.settings import default_settings
from scrapy.utils.misc import walk_modules_iter

from wiescrapy.records.models import MODELS
from wiescrapy.teaching.sites import site_of
from wiescrapy.values.lexicon import meanings_of

for name in ("scrapy.cmdline", "scrapy.core.downloader.handlers.http11", "wiescrapy.addon"):
    import_module(name)
for kind in ("DOWNLOADER_MIDDLEWARES_BASE", "SPIDER_MIDDLEWARES_BASE"):
    for path in getattr(default_settings, kind):
        import_module(path.rpartition(".")[0])
for name in ("feeds.extension", "scheduler", "teaching", "unlabelled", "wrapper"):
    import_module(f"wiescrapy.{name}")
for name in ("sklearn.linear_model", "sklearn.cluster", "wiescrapy.wrapper.learning.learner"):
    import_module(name)
for name in ("playwright.async_api", "scrapy_playwright.handler", "psycopg", "openpyxl"):
    import_module(name)
for package in ("commands", "middlewares", "pipelines", "spiders"):
    list(walk_modules_iter(f"wiescrapy.{package}"))

# What the first page would load.
meanings_of("price")
site_of("http://example.org/")
for path in (Path(__file__).parents[1] / "models" / "unlabelled").glob("*.json"):
    MODELS[path.stem]
gc.freeze()  # or each child's first collection would copy all of this memory
