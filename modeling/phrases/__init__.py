"""The structure of short noun phrases, and the way back from a vector to words."""
