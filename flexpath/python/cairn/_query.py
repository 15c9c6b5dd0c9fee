"""Queries: questions about an array that are answered where its blocks are."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from ._errors import Invalid, WrongType
from ._numbers import Array, Shape


class Query(TypedDict, total=False):
    """They apply in this order."""

    where: str
    others: str | Sequence[str]
    compare: bool
    changed_by: float
    between: tuple[float, float]
    bins: int
    range: tuple[float, float]
    list: int | bool
    picture: bool


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    """What was not asked for is None, or empty."""

    count: int
    nans: int
    min: float
    max: float
    sum: float
    mean: float
    variance: float
    histogram: Array | None
    edges: Array | None
    earlier: int | None
    greatest_change: float
    rms_change: float
    shape: Shape | None
    places: Array
    values: Array
    picture: Array | None

    @property
    def std(self) -> float:
        return math.sqrt(self.variance)


def _pair(key: str, given: Sequence[float]) -> tuple[float, float]:
    try:
        low, high = given
        return float(low), float(high)
    except (TypeError, ValueError):
        raise WrongType(f"a query's {key} is two numbers, not {given!r}") from None


def _count(key: str, given: object) -> int:
    if not isinstance(given, int | np.integer) or given < 0:
        raise Invalid(f"a query's {key} is a whole number from 0 up, not {given!r}")
    return min(int(given), sys.maxsize)


def spell_query(query: Query) -> tuple[object, ...]:
    if unknown := query.keys() - Query.__optional_keys__:
        keys = ", ".join(Query.__annotations__)
        raise WrongType(f"a query takes {keys}; but not {', '.join(sorted(unknown))}")
    ends = _pair("range", query.get("range", (0, 0)))
    if "range" in query and (not query.get("bins") or ends == (0, 0)):
        raise Invalid("a query's range is two different ends for its bins; `between` keeps values")
    others, listed = query.get("others"), query.get("list", 0)
    return (
        query.get("where"),
        (others if isinstance(others, str) else ", ".join(others or ())) or None,
        query.get("compare") or "changed_by" in query,
        "changed_by" in query,
        query.get("changed_by", 0),
        "between" in query,
        *_pair("between", query.get("between", (0, 0))),
        _count("bins", query.get("bins", 0)),
        *ends,
        sys.maxsize if listed is True else _count("list", listed),
        query.get("picture"),
    )


def answer_of(found: tuple[Any, ...]) -> Answer:
    figures, (bins, first, last), change, places, values, picture = found
    count, nans, least, greatest, total, mean, variance = figures
    earlier, greatest_change, rms_change, shape = change
    histogram = None if bins is None else np.frombuffer(bins, np.int64)
    return Answer(
        count,
        nans,
        least,
        greatest,
        total,
        mean,
        variance,
        histogram,
        None if histogram is None else np.linspace(first, last, len(histogram) + 1),
        earlier,
        greatest_change,
        rms_change,
        shape,
        np.frombuffer(places, np.int64),
        np.frombuffer(values, np.float64),
        None if picture is None else np.frombuffer(picture, np.float64).reshape(shape or ()),
    )
