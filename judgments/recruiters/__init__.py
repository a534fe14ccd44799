"""Clients of the recruiters' services. They know nothing of Django."""
