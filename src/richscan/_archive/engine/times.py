"""Times as records have them: in UTC, as `2026-03-01T10:00:05.000Z`."""

import re
from datetime import UTC, date, datetime, time, timedelta

_EPOCH = datetime(1970, 1, 1)
# As seconds this is the year 5138; as milliseconds, 1973.
_FIRST_MILLISECONDS = 1e11
_NUMBER = re.compile(r"-?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?")


def utc(written: str) -> str | None:
    """From ISO 8601, or seconds or milliseconds since 1970."""
    try:
        if _NUMBER.fullmatch(written):
            number = float(written)
            scale = 1 if number >= _FIRST_MILLISECONDS else 1000
            return _written(_EPOCH + timedelta(milliseconds=number * scale))
        return _written(datetime.fromisoformat(written))
    except (ValueError, OverflowError):
        return None


def limit(name: str, given: str | date, is_end: bool) -> str:
    """One end of a period. A day alone is all of that day."""
    if not isinstance(given, str | date):
        raise TypeError(f"{name} must be a date, a datetime or a string, not {given!r}")
    try:
        moment = _parsed(given) if isinstance(given, str) else given
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time.max if is_end else time.min)
        return _written(moment)
    except (ValueError, OverflowError):
        example = "2026-03-01 or 2026-03-01T10:00+02:00"
        raise ValueError(f"{name} must be a time such as {example}, not {given!r}") from None


def _parsed(written: str) -> date:
    try:
        return date.fromisoformat(written)
    except ValueError:
        return datetime.fromisoformat(written)


def _written(moment: datetime) -> str:
    moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return moment.isoformat(timespec="milliseconds") + "Z"
