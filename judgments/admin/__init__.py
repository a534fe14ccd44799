from judgments.admin import stimulus_sets, studies

__all__ = ["stimulus_sets", "studies"]
