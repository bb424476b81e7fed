"""The statistics. The task is the unit: repeats of one task are not independent evidence."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

ALPHA = 0.05
LEAST_DIFFERING = 6
"""With fewer tasks on which two arms differ, no outcome is significant: 2 / 2**5 > ALPHA."""
_RESAMPLES = 9999
_DIGITS = 9

Interval = list[float] | None


def interval(values: Sequence[float], over: Sequence[float] | None = None) -> Interval:
    """A 95% percentile bootstrap interval of the mean, or of sum(values) / sum(over).

    None when the sample shows no spread, since a width of zero would claim certainty, and when a
    ratio has no upper bound.
    """
    top, bottom = np.array(values, float), np.array(over or [1.0] * len(values), float)
    if len(set(zip(top.round(_DIGITS), bottom, strict=True))) < 2:
        return None
    random, draws = np.random.default_rng(0), np.empty(_RESAMPLES)
    for part in np.array_split(draws, 1 + len(top) // 100):  # bounds the memory
        picks = random.integers(len(top), size=(len(part), len(top)))
        below = bottom[picks].sum(axis=1)
        part[:] = np.inf
        np.divide(top[picks].sum(axis=1), below, out=part, where=below > 0)
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2], method="inverted_cdf")
    return [float(low), float(high)] if math.isfinite(high) else None


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided test on the tasks where the arms differ."""
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def wilcoxon(differences: Sequence[float]) -> float:
    """The two-sided signed-rank test. Rounding keeps float noise from breaking ties."""
    moved = [rounded for value in differences if (rounded := round(value, _DIGITS))]
    return float(stats.wilcoxon(moved).pvalue) if len(moved) > 1 else 1.0


def holm(values: Sequence[float]) -> list[float]:
    """P-values adjusted for being several, so that twenty idle rules do not yield one winner."""
    adjusted, highest = list(values), 0.0
    for rank, at in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        adjusted[at] = highest = max(highest, min(1.0, (len(values) - rank) * values[at]))
    return adjusted


def tasks_needed(wins: int, losses: int, tasks: int) -> int | None:
    """About how many tasks show a difference of this size four times in five (Connor's formula)."""
    if wins == losses:
        return None
    differ, gap = (wins + losses) / tasks, (wins - losses) / tasks
    sure, power = stats.norm.ppf([1 - ALPHA / 2, 0.8])
    needed = (sure * math.sqrt(differ) + power * math.sqrt(differ - gap**2)) ** 2 / gap**2
    return max(math.ceil(needed), math.ceil(LEAST_DIFFERING / differ), tasks + 1)
