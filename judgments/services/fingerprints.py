"""Telling whether a study's data has changed. Importing this loads no numeric library."""

import hashlib

from django.db.models import Count, Max

from judgments.models import Study


def fingerprint(study: Study) -> str:
    """Changes whenever the included data does: an included participant's ratings are complete."""
    participants = list(study.participants.included().order_by("pk").values_list("pk", flat=True))
    summaries = study.summaries.aggregate(Count("pk"), Max("pk"))
    return hashlib.sha256(repr((participants, summaries)).encode()).hexdigest()[:16]
