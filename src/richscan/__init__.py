"""Read the directives in AI assistants' output: attachments, reply tags and canvases."""

from importlib import import_module
from typing import TYPE_CHECKING

from richscan._core.backend import BACKEND
from richscan._core.backend import core as _backend
from richscan._grammar.dialect import Dialect
from richscan._model.canvas import Canvas
from richscan._model.results import (
    Attachment,
    Directive,
    Hidden,
    Kind,
    Reason,
    Rejection,
    Reply,
    Retraction,
    Segment,
    ToolCall,
)
from richscan._policy.files import FilePolicy
from richscan._policy.policy import Policy
from richscan._version import __version__

if TYPE_CHECKING:
    from richscan._archive.column import scan_column
    from richscan._archive.rows import Rows
    from richscan._archive.scan import read_replies, scan_archive
    from richscan._archive.shapes.custom import Shape
    from richscan._archive.tools.count import count
    from richscan._archive.tools.lint import PlacedFinding, lint_archive
    from richscan._archive.tools.normalize import Copy, normalize_archive
    from richscan._archive.tools.report import report_archive
    from richscan._archive.tools.rewrite.change import Change
    from richscan._archive.tools.rewrite.rules import RewriteRules
    from richscan._archive.tools.rewrite.run import rewrite_archive
    from richscan._core.reply.directives import scan
    from richscan._core.reply.reader import parse
    from richscan._messages.feedback import feedback
    from richscan._messages.gateway.chunks import ChunkFilter
    from richscan._messages.gateway.lines import serve_streams
    from richscan._messages.lint import Finding, lint
    from richscan._messages.neutralize import neutralize
    from richscan._messages.normalize import normalize_message
    from richscan._messages.stream import Stream
    from richscan._messages.turn import Turn
    from richscan._model.records import ArchiveError, Problem, Record
    from richscan._model.reply_rows import ReplyRow
    from richscan._model.statuses import Origin, Outcome, ProblemReason, Status
    from richscan._policy.addresses import is_public_address
else:
    parse, scan = _backend.parse, _backend.scan

# These load on first use, so that a program pays at start-up only for what it needs.
_LAZY = {
    "_archive.column": ["scan_column"],
    "_archive.rows": ["Rows"],
    "_archive.scan": ["read_replies", "scan_archive"],
    "_archive.shapes.custom": ["Shape"],
    "_archive.tools.count": ["count"],
    "_archive.tools.lint": ["PlacedFinding", "lint_archive"],
    "_archive.tools.normalize": ["Copy", "normalize_archive"],
    "_archive.tools.report": ["report_archive"],
    "_archive.tools.rewrite.change": ["Change"],
    "_archive.tools.rewrite.rules": ["RewriteRules"],
    "_archive.tools.rewrite.run": ["rewrite_archive"],
    "_messages.feedback": ["feedback"],
    "_messages.gateway.chunks": ["ChunkFilter"],
    "_messages.gateway.lines": ["serve_streams"],
    "_messages.lint": ["Finding", "lint"],
    "_messages.neutralize": ["neutralize"],
    "_messages.normalize": ["normalize_message"],
    "_messages.stream": ["Stream"],
    "_messages.turn": ["Turn"],
    "_model.records": ["ArchiveError", "Problem", "Record"],
    "_model.reply_rows": ["ReplyRow"],
    "_model.statuses": ["Origin", "Outcome", "ProblemReason", "Status"],
    "_policy.addresses": ["is_public_address"],
}

__all__ = [
    "BACKEND",
    "ArchiveError",
    "Attachment",
    "Canvas",
    "Change",
    "ChunkFilter",
    "Copy",
    "Dialect",
    "Directive",
    "FilePolicy",
    "Finding",
    "Hidden",
    "Kind",
    "Origin",
    "Outcome",
    "PlacedFinding",
    "Policy",
    "Problem",
    "ProblemReason",
    "Reason",
    "Record",
    "Rejection",
    "Reply",
    "ReplyRow",
    "Retraction",
    "RewriteRules",
    "Rows",
    "Segment",
    "Shape",
    "Status",
    "Stream",
    "ToolCall",
    "Turn",
    "__version__",
    "count",
    "feedback",
    "is_public_address",
    "lint",
    "lint_archive",
    "neutralize",
    "normalize_archive",
    "normalize_message",
    "parse",
    "read_replies",
    "report_archive",
    "rewrite_archive",
    "scan",
    "scan_archive",
    "scan_column",
    "serve_streams",
]


# A type checker that saw this would accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"richscan.{module}"), name)
                return value
        raise AttributeError(f"module 'richscan' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
