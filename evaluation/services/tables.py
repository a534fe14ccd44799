"""Data frames as they are stored and exported."""

from typing import Any

import pandas as pd


def as_json(frame: pd.DataFrame) -> dict[str, Any]:
    """Columns and rows, with None for what is missing. A JSON object would lose their order in PostgreSQL."""
    return {
        "columns": list(frame),
        "data": frame.astype(object).where(frame.notna(), None).to_numpy().tolist(),
    }
