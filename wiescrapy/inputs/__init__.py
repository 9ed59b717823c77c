"""Readers of what users bring: archives, PDFs, tables, cookies and lists of fields."""
