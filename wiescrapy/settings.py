"""The project's Scrapy settings. `crawl/defaults.py` has those that the add-on brings along."""

from wiescrapy.crawl.defaults import EXPORTERS

BOT_NAME = "wiescrapy"
SPIDER_MODULES = ["wiescrapy.spiders"]
COMMANDS_MODULE = "wiescrapy.commands"
ADDONS = {"wiescrapy.addon.Addon": 100}
FEED_EXPORTERS = EXPORTERS  # here too, as Scrapy reads -O before it loads add-ons
LOG_LEVEL = "WARNING"
LOG_FORMAT = "%(asctime)s %(levelname)s: %(message)s"
LOGSTATS_INTERVAL = 30.0
