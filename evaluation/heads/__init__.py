"""Models that are trained on a study's ratings, and so score only stimuli that they were not trained on."""
