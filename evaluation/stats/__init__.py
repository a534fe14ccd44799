"""Statistics on arrays and data frames. Nothing here needs Django."""
