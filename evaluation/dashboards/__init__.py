"""Stored results, arranged as the sentences, charts and tables of a page. Nothing here needs Django."""
