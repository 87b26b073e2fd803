"""Read the directives in AI assistants' output: attachments, reply tags and canvases."""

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
)
from richscan._policy.files import FilePolicy
from richscan._policy.policy import Policy
from richscan._version import __version__

if TYPE_CHECKING:
    from richscan._archive.column import scan_column
    from richscan._archive.scan import read_replies, scan_archive
    from richscan._archive.shapes.custom import Shape
    from richscan._archive.tools.count import count
    from richscan._archive.tools.lint import PlacedFinding, lint_archive
    from richscan._archive.tools.normalize import Copy, normalize_archive
    from richscan._archive.tools.report import report_archive
    from richscan._archive.tools.rewrite.change import Change
    from richscan._archive.tools.rewrite.rules import RewriteRules
    from richscan._archive.tools.rewrite.run import rewrite_archive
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

scan = _backend.scan
parse = _backend.parse

# These load on first use, so that a program pays at start-up only for what it needs.
_LAZY = {
    "ArchiveError": "richscan._model.records",
    "Change": "richscan._archive.tools.rewrite.change",
    "Problem": "richscan._model.records",
    "Record": "richscan._model.records",
    "ReplyRow": "richscan._model.reply_rows",
    **dict.fromkeys(("Origin", "Outcome", "ProblemReason", "Status"), "richscan._model.statuses"),
    "read_replies": "richscan._archive.scan",
    "Shape": "richscan._archive.shapes.custom",
    "PlacedFinding": "richscan._archive.tools.lint",
    "lint_archive": "richscan._archive.tools.lint",
    "Copy": "richscan._archive.tools.normalize",
    "count": "richscan._archive.tools.count",
    "report_archive": "richscan._archive.tools.report",
    "RewriteRules": "richscan._archive.tools.rewrite.rules",
    "normalize_archive": "richscan._archive.tools.normalize",
    "rewrite_archive": "richscan._archive.tools.rewrite.run",
    "scan_archive": "richscan._archive.scan",
    "scan_column": "richscan._archive.column",
    "ChunkFilter": "richscan._messages.gateway.chunks",
    "feedback": "richscan._messages.feedback",
    "serve_streams": "richscan._messages.gateway.lines",
    "Finding": "richscan._messages.lint",
    "Stream": "richscan._messages.stream",
    "Turn": "richscan._messages.turn",
    "is_public_address": "richscan._policy.addresses",
    "lint": "richscan._messages.lint",
    "neutralize": "richscan._messages.neutralize",
    "normalize_message": "richscan._messages.normalize",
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
    "Segment",
    "Shape",
    "Status",
    "Stream",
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
        if name not in _LAZY:
            raise AttributeError(f"module 'richscan' has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(_LAZY[name]), name)
        return value


def __dir__() -> list[str]:
    return __all__
