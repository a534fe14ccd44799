"""Models that others trained: finding their files, running them safely, and keeping their outputs."""
