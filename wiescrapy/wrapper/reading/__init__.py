"""Running a learned transducer on a page. Nothing here learns."""
