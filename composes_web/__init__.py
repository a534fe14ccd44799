"""The site: settings, entry points, and the parts that every app shares."""

__version__ = "0.1.0"
