"""The statistics of a study and of a run, put together as plain JSON values. Nothing here needs Django."""
