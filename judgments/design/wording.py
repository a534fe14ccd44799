"""Every fixed word that a participant can see. A study overrides any of them, to run in any language."""

from collections.abc import Mapping

WORDS: dict[str, str] = {}


def words_for(overrides: Mapping[str, str]) -> dict[str, str]:
    return {key: overrides.get(key) or default for key, default in WORDS.items()}
