"""Tokens with which a researcher's programs use the API."""
