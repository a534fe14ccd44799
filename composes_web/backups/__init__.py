"""A whole site in one file, which restores onto SQLite or PostgreSQL."""
