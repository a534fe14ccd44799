"""Background work. The job row is the record; a message carries only its id."""
