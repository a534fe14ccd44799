"""From many people's answers to one score or label a stimulus. Nothing here needs Django."""
