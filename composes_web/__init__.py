"""The site: settings, entry points, and the parts that every app shares."""
