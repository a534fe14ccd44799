"""The functions that experiments run."""
