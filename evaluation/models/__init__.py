from evaluation.models.analyses import Analysis, PowerAnalysis
from evaluation.models.runs import HumanResult, Run

__all__ = ["Analysis", "HumanResult", "PowerAnalysis", "Run"]
