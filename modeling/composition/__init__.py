"""From a derivation and a space to a vector, and the learning that this needs."""
