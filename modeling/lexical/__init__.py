"""The lexical tasks of Distributional Memory (Baroni and Lenci 2010), on any space that supports them."""
