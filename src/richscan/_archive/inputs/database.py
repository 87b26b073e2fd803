"""Queries that fit any version of a store's schema, and the rows that SQLite may leave out."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from richscan._archive.engine.job import Job
from richscan._archive.engine.plan import groups_for, markers_for
from richscan._core.program import Groups, ShapeRule, Verb

# Most of a store's bytes are in rows of these roles.
_BULKY_ROLES = ("toolResult", "tool", "user", "system")
_YIELDING_VERBS = (
    Verb.SCAN,
    Verb.KEEP,
    Verb.SHOW,
    Verb.SOURCE,
    Verb.FACT,
    Verb.EVENT,
    Verb.REMEMBER,
)
# With more words, asking SQLite for each costs more than the extractor's one search for all.
_MOST_MARKERS = 12


@dataclass(frozen=True)
class Wanted:
    """What a row must be or hold to count, by the job's rules. By default, any row may."""

    # The roles of which the rules make nothing.
    idle_roles: tuple[str, ...] = ()
    # Each word that a rule looks for, and so each tool whose results count.
    words: tuple[str, ...] | None = None
    # A text counts only if it holds one of these, in either case.
    markers: tuple[str, ...] | None = None
    # The job is after the assistant's texts, and not after calls or their results.
    only_texts: bool = False

    @classmethod
    def by(cls, job: Job) -> Self:
        if job.strict or job.shapes:
            return cls()
        groups = groups_for(job)
        roles = _words(rule for rule in groups["message"] if _yields(groups, rule, set()))
        markers = tuple({needle.word.decode(errors="ignore") for needle in markers_for(job)})
        return cls(
            tuple(role for role in _BULKY_ROLES if role.lower() not in map(str.lower, roles)),
            _words(rule for rules in groups.values() for rule in rules),
            markers if job.filtered and len(markers) <= _MOST_MARKERS else None,
            not (job.wants_records or job.tool_calls),
        )


@dataclass
class Database:
    connection: sqlite3.Connection
    # The position of the last row that was read, counted on through the tables.
    row: int = 0

    def columns(self, table: str) -> set[str | None]:
        return {as_text(row[1]) for row in self.connection.execute(f"PRAGMA table_info({table})")}

    def table(self, name: str, *wanted: str) -> str:
        """A subquery. A column that an older schema lacks is null, and a table is empty."""
        if present := self.columns(name):
            present.add("rowid")
        selected = ", ".join(each if each in present else f"NULL AS {each}" for each in wanted)
        return f"(SELECT {selected} {f'FROM {name}' if present else 'WHERE 0'})"

    def rows(self, query: str, *parameters: object) -> Iterator[Any]:
        return self.connection.execute(query, parameters)


def as_text(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return None if cell is None else str(cell)


def _words(rules: Iterable[ShapeRule]) -> tuple[str, ...]:
    return tuple({word.decode() for rule in rules for test in rule.tests for word in test.words})


def _yields(groups: Groups, rule: ShapeRule, seen: set[str]) -> bool:
    for step in rule.steps:
        if step.verb in _YIELDING_VERBS:
            return True
        if step.group and step.group not in seen:
            seen.add(step.group)
            if any(_yields(groups, inner, seen) for inner in groups[step.group]):
                return True
    return False
