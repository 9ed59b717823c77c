"""What crawls and `learn` import. None of it installs a reactor or starts a thread."""

from importlib import import_module

from scrapy.settings import default_settings

for name in ("scrapy.cmdline", "scrapy.core.downloader.handlers.http11", "wiescrapy.addon"):
    import_module(name)
for kind in ("DOWNLOADER_MIDDLEWARES_BASE", "SPIDER_MIDDLEWARES_BASE"):
    for path in getattr(default_settings, kind):
        import_module(path.rpartition(".")[0])
for name in ("feeds.extension", "scheduler", "teaching", "unlabelled", "wrapper"):
    import_module(f"wiescrapy.{name}")
for name in ("sklearn.linear_model", "sklearn.cluster", "wiescrapy.wrapper.learning.learner"):
    import_module(name)
