"""How much of the odds each kind of data brings."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from numass_cobaya.analyses.robustness.scan.plan import source_label
from numass_cobaya.notation import number
from numass_cobaya.quantities import SOURCES
from numass_cobaya.results import SIMULATED, Estimate, FrameResult, Table

_COLUMNS = ["source", "factor", "factor_error", "added_first", "added_last"]


class OddsShares(FrameResult):
    """The odds as a product. ``frame`` has a row for each kind of data, or none."""

    simulated: bool = False

    @property
    def factors(self) -> dict[str, float]:
        """What each kind of data brings. They multiply to the odds."""
        return dict(zip(self.frame["source"], self.frame["factor"], strict=True))

    def headline(self) -> str:
        if not self._complete():
            return "The odds cannot be split: that takes both orderings, and every `source` row."
        terms = " × ".join(f"{number(value)} ({name})" for name, value in self.factors.items())
        return SIMULATED * self.simulated + f"The odds for the normal ordering are {terms}."

    def parts(self) -> Iterator[Table]:
        if self._complete():
            rows = [
                [source, number(factor, error), number(first), number(last)]
                for source, factor, error, first, last in self.frame.itertuples(index=False)
            ]
            caption = "The odds for the normal ordering, as one factor for each kind of data"
            header = ["", "factor", "if added first", "if added last"]
            yield Table("odds_shares", caption, header, rows, self.frame)

    def _complete(self) -> bool:
        return bool(len(self) and self.frame["factor"].notna().all())


def odds_shares(table: FrameResult | pd.DataFrame) -> OddsShares:
    """A scan's odds for the normal ordering, as a product of one ``factor`` for each ``source``.

    Oscillations come first. What the others bring depends on what is already there, from
    ``added_first`` to ``added_last``; ``factor`` is the geometric mean over all orders (the Shapley
    value of ln B). There are no rows if the scan has only one ordering or is unfinished.
    """
    rows = table[table["group"] == "source"].set_index("label")
    present = [name for name in SOURCES[1:] if source_label([name]) in rows.index]
    if len(rows) < 2 ** len(present) or not getattr(table, "finished", True):
        return OddsShares(pd.DataFrame(columns=_COLUMNS))

    def label(sources: Sequence[str]) -> str:
        return source_label([name for name in present if name in sources])

    def added(name: str, earlier: Sequence[Sequence[str]]) -> Estimate:
        """The geometric mean of what a kind adds to each of some choices of the others."""
        signs = Counter(label([*before, name]) for before in earlier)
        signs.subtract(label(before) for before in earlier if name in present)
        chosen, powers = rows.loc[list(signs)], np.array(list(signs.values())) / len(earlier)
        value = math.exp(np.clip(powers @ chosen["log_bayes_factor"], -700, 700))
        return Estimate(value, value * math.hypot(*powers * chosen["log_bayes_factor_error"]))

    shares, orders = [], [(SOURCES[0], *order) for order in permutations(present)]
    for name in orders[0]:
        earlier = [order[: order.index(name)] for order in orders]
        first, last = (added(name, [extreme(earlier, key=len)]).value for extreme in (min, max))
        shares.append((name, *added(name, earlier), first, last))
    return OddsShares(pd.DataFrame(shares, columns=_COLUMNS), getattr(table, "simulated", False))
