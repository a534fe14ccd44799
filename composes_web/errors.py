class UserError(Exception):
    """An expected failure. Its message names the culprit and the remedy, and is shown as it is.

    Pages, commands and jobs catch it at their edge. Any other exception is a bug, and propagates.
    """
