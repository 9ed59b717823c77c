"""What the Scrapy components of one crawl share, so that each of them stays thin."""
