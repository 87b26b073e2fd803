"""Queries that fit any version of a store's schema, and the rows that SQLite may leave out."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from richscan._archive.engine.job import Job
from richscan._archive.engine.plan import groups_for
from richscan._core.program import Groups, Rule, Verb

# Most of a store's bytes are in rows of these roles.
_BULKY_ROLES = ("user", "system", "tool", "toolResult")
_YIELDING_VERBS = (
    Verb.SCAN,
    Verb.KEEP,
    Verb.SHOW,
    Verb.SOURCE,
    Verb.FACT,
    Verb.EVENT,
    Verb.REMEMBER,
)


@dataclass
class Database:
    connection: sqlite3.Connection
    # A list in SQL of the roles whose rows cannot count.
    idle_roles: str
    # The position of the last row that was read, counted on through the tables.
    row: int = 0

    def columns(self, table: str) -> set[str | None]:
        return {as_text(row[1]) for row in self.connection.execute(f"PRAGMA table_info({table})")}

    def table(self, name: str, *wanted: str) -> str:
        """A subquery. A column that an older schema lacks is null, and a table is empty."""
        present = self.columns(name)
        selected = ", ".join(each if each in present else f"NULL AS {each}" for each in wanted)
        return f"(SELECT {selected} {f'FROM {name}' if present else 'WHERE 0'})"

    def rows(self, query: str, *parameters: object) -> Iterator[Any]:
        return self.connection.execute(query, parameters)


def as_text(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return None if cell is None else str(cell)


def idle_roles(job: Job) -> str:
    """The roles of which the job's rules make nothing. A caller's shape may want any."""
    groups = groups_for(job)
    wanted = {
        word.decode().lower()
        for rule in groups["message"]
        if _yields(groups, rule, set())
        for test in rule.tests
        for word in test.words
    }
    idle = [role for role in _BULKY_ROLES if role.lower() not in wanted]
    return f"({', '.join(map(repr, () if job.strict or job.shapes else idle))})"


def _yields(groups: Groups, rule: Rule, seen: set[str]) -> bool:
    for step in rule.steps:
        if step.verb in _YIELDING_VERBS:
            return True
        if step.group and step.group not in seen:
            seen.add(step.group)
            if any(_yields(groups, inner, seen) for inner in groups[step.group]):
                return True
    return False
