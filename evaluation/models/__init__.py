from evaluation.models.runs import HumanResult, Run

__all__ = ["HumanResult", "Run"]
