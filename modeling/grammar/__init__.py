"""From a text to its derivation."""
