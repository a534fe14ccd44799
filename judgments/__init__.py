"""Stimulus sets, studies, participants and their ratings."""
