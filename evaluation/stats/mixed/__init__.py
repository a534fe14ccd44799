"""Linear, binomial and ordinal mixed models in lme4's notation. See docs/mixed-models.md."""

from .fitting import FAMILIES, fit
from .formula import columns_of
from .nested import added_value, likelihood_ratio
from .result import Fit
from .syntax import quote

__all__ = ["FAMILIES", "Fit", "added_value", "columns_of", "fit", "likelihood_ratio", "quote"]
