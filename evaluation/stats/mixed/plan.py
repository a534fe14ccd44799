"""The design of a simulated study. Importing this loads no numeric library."""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .formula import label, parse
from .syntax import quote

if TYPE_CHECKING:
    import pandas as pd


def varies_within(levels: Iterable[Hashable], groups: Iterable[Hashable]) -> bool:
    """Whether a factor takes several levels inside a fair share of the groups."""
    counts = Counter(group for group, _ in set(zip(groups, levels, strict=True)))
    return sum(count > 1 for count in counts.values()) > 0.2 * len(counts)


@dataclass(frozen=True)
class Plan:
    """Who rates what. A factor that is not named as between varies within participants and items.

    Each participant meets each item in one condition (a Latin square), or in all if `repeated`.
    `items_each` caps the number of items that a participant rates. A factor that is `together` has all its
    levels asked in each trial, as a pair's two directions are. With `choices`, the one factor's levels are
    comparisons, and each is tested against chance.
    """

    factors: dict[str, list[str]]
    between_participants: Sequence[str] = ()
    between_items: Sequence[str] = ()
    repeated: bool = False
    items_each: int | None = None
    together: Sequence[str] = ()
    choices: bool = False

    def as_json(self) -> dict[str, Any]:
        """The factors become a list, because a database may reorder an object's keys."""
        return vars(self) | {"factors": list(self.factors.items())}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return replace(cls(**stored), factors=dict(stored["factors"]))

    @property
    def conditions(self) -> list[tuple[str, ...]]:
        return list(itertools.product(*self.factors.values()))

    @property
    def terms(self) -> list[str]:
        """The factors and their interactions, as the default analysis names them; or the comparisons."""
        if self.choices:
            return [name for (name,) in self.conditions]
        return [label(term) for term in parse(f"rating ~ {' * '.join(map(quote, self.factors))}").fixed.terms]

    def ratings_an_item(self) -> int:
        """How many ratings a participant gives an item."""
        between = {*self.between_participants, *self.between_items}
        asked = [name for name in self.factors if name not in between] if self.repeated else self.together
        return math.prod(len(self.factors[name]) for name in asked)

    def trials(self, participants: int, items: int) -> "pd.DataFrame":
        """One row for each rating. `condition_index` points into `conditions`."""
        import numpy as np
        import pandas as pd

        sizes = {name: len(levels) for name, levels in self.factors.items()}
        # A factor that is between both makes panels, each with its own participants and items.
        by_panel = [name for name in self.between_items if name in self.between_participants]
        by_item = [name for name in self.between_items if name not in by_panel]
        by_participant = [name for name in self.between_participants if name not in by_panel]
        within = [
            name for name in sizes if name not in (*by_panel, *by_item, *by_participant, *self.together)
        ]
        codes = {}

        def deal(names: list[str], numbers: np.ndarray) -> np.ndarray:
            """Give the numbers each combination of these factors' levels in turn, and return their rounds."""
            for name in names:
                numbers, codes[name] = np.divmod(numbers, sizes[name])
            return numbers

        panels = math.prod(sizes[name] for name in by_panel)
        own_items = max(1, items // panels)
        each = min(self.items_each or own_items, own_items)
        participant, turn, version = np.indices((participants, each, self.ratings_an_item())).reshape(3, -1)
        lap, own_item = np.divmod(deal(by_panel + by_participant, participant) * each + turn, own_items)
        deal(within, lap + deal(by_item, own_item) + deal(list(self.together), version))
        return pd.DataFrame(
            {
                "participant": participant,
                "item": own_item * panels + participant % panels,
                "condition_index": np.ravel_multi_index(
                    [codes[name] for name in sizes], list(sizes.values())
                ),
                **{name: pd.Categorical.from_codes(codes[name], self.factors[name]) for name in sizes},
            }
        )
