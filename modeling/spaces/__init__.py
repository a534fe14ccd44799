"""Word vectors: their files, their formats, and how they are built. No Django here."""
