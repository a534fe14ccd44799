"""A study's analysis by its design, its power, and how they are shown. Nothing here needs Django."""
