"""A search of the records as people type it, in a command or on the page."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from weldgauge.codes import Verdict
from weldgauge.errors import InputError

VERDICTS = {each.words.lower().replace(" ", "-"): each for each in Verdict if each}
_DATE = "a date like 2026-03-31 or 2026-03-31T14:00"


def whole(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**63:
        raise ValueError(text)
    return number


def _verdict(text: str) -> Verdict:
    return VERDICTS[text.lower().replace(" ", "-").replace("_", "-")]


def _since(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()


def _until(text: str) -> datetime:
    """A day without a time counts whole."""
    whole_day = len(text) <= len(date.max.isoformat())
    return (datetime.fromisoformat(text) + timedelta(whole_day)).astimezone()


_PARSERS: dict[str, tuple[Callable[[str], object], str]] = {
    "job": (whole, "a whole number"),
    "verdict": (_verdict, "ok, nok or not-inspected"),
    "since": (_since, _DATE),
    "until": (_until, _DATE),
}


def from_text(typed: Mapping[str, object], prefix: str = "") -> dict[str, Any]:
    """Arguments for `Welds.search`. A refusal puts `prefix` before the filter's name."""
    filters = {}
    for name, (parse, expected) in _PARSERS.items():
        if typed.get(name) is not None:
            text = str(typed[name])
            try:
                filters[name] = parse(text)
            except (ValueError, KeyError, OverflowError):
                raise InputError(f"{prefix}{name} takes {expected}, not {text[:40]!r}") from None
    return filters
