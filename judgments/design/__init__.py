"""Scales, lists, orders and design checks. Nothing here needs Django."""
