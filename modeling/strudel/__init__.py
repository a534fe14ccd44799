"""Strudel: concepts described by typed properties (Baroni, Murphy, Barbu and Poesio 2010)."""
