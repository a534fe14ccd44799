"""Recursive neural networks over derivations. They need composes[torch]."""
