"""Safe defaults. The add-on applies them below a project's own settings and `-s`."""

from wiescrapy import __version__

EXPORTERS = {
    "csv": "wiescrapy.feeds.exporters.CsvExporter",
    "xlsx": "wiescrapy.feeds.exporters.XlsxExporter",
    "xml": "wiescrapy.feeds.exporters.XmlExporter",
    "parquet": "wiescrapy.feeds.databases.ParquetExporter",
    **dict.fromkeys(("sqlite", "sqlite3", "db"), "wiescrapy.feeds.databases.SqliteExporter"),
}

SETTINGS = {
    "USER_AGENT": f"wiescrapy/{__version__} (a focused crawler built on Scrapy)",
    "ROBOTSTXT_OBEY": True,
    "DOWNLOAD_DELAY": 0.5,
    "DOWNLOAD_DELAY_JITTER": 0,  # the delay is a floor, not a mean
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0.5,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 2.0,
    "CONCURRENT_REQUESTS": 32,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_MAXSIZE": 20 * 2**20,
    "DOWNLOAD_TIMEOUT": 60,
    "METAREFRESH_MAXDELAY": 10,  # a slower refresh is a page to read, not a redirect
    "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",  # the summary lists failures
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "FEED_EXPORT_ENCODING": "utf-8",
}
