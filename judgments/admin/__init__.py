from judgments.admin import studies

__all__ = ["studies"]
