"""Derived words: affixes as functions from a stem's vector to its derivative's."""
