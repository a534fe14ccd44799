"""From files of text to a compact cache of annotated tokens. No Django here."""
