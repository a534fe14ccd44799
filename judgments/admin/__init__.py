from judgments.admin import panels, stimulus_sets, studies

__all__ = ["panels", "stimulus_sets", "studies"]
