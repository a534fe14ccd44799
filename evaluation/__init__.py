"""Models against people: runs, statistics and dashboards."""
