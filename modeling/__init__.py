"""Corpora, spaces and the models that score stimuli."""
