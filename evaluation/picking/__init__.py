"""Picking the stimuli that tell models apart, and reporting on a study of them. See docs/picking.md."""
