"""What goes into a paper, from stored results: tables, the methods paragraph and the R script's input."""
