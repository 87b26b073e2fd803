"""The command line's grammar, and the policy that its options describe."""

from __future__ import annotations

import json
import sys
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from functools import partial

import richscan
from richscan._core.backend import BACKEND, core
from richscan._grammar.dialect import PRESETS
from richscan._model.results import Kind
from richscan._policy.policy import CHANNELS, Policy

FORMATS = ("table", "jsonl", "csv", "parquet")
STATS_FORMATS = ("table", "json", "html")
_STAT_KEYS = (
    "kind", "status", "reason", "host", "day", "origin", "role", "tool", "session", "file", "model",
    "channel", "target", "outcome", "error",
)  # fmt: skip
_REPLY_KEYS = ("model", "day", "channel", "session", "file", "markup", "rejected", "tool_calls")
_RECORD_COMMANDS = ("attachments", "scan", "stats")
_OPERANDS = {"parse": "[FILE]", "stream": "", "bench": "[PATH...]"}
_COMMANDS = {
    "attachments": "List each send of a file or URL once, and whether it arrived.",
    "scan": "List every directive, with its place in the file.",
    "stats": "Count directives by kind, reason, host and day.",
    "replies": "List each reply with its clean text, or count the faulty ones by model.",
    "report": "Write one page on the replies and the sends, with no conversation's text.",
    "parse": "Turn one message into its payload and its rejections, as JSON.",
    "stream": "Read streams for a gateway in any language: one JSON request a line.",
    "lint": "Say why an attachment, a tag or an embed would not arrive.",
    "normalize": "Copy transcripts with directives moved out of the text.",
    "rewrite": "Copy transcripts with sources moved, stripped of secrets or redacted.",
    "bench": "Time the native scanner against the pure-Python one.",
}


class UsageError(Exception):
    pass


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        release = richscan.__version__
        print(f"richscan {release}, backend {BACKEND}, SIMD kernel {core.kernel()}")
        parser.exit()


def read_arguments(argv: list[str] | None) -> Namespace:
    parser = ArgumentParser(
        prog="richscan",
        description=richscan.__doc__,
        epilog="Exit status: 0 done, 1 lint has findings, 2 wrong usage or unreadable input.",
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, help="show the version, backend and SIMD kernel"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    argv = sys.argv[1:] if argv is None else argv
    # Only the general help, or a mistake, needs more than the one command.
    for name in argv[:1] if argv and argv[0] in _COMMANDS else _COMMANDS:
        summary = _COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.usage = f"%(prog)s [options] {_OPERANDS.get(name, 'PATH...')}"
        _add_options(name, command)
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only the first run of paths.
    if rest and ("paths" not in arguments or any(r.startswith("-") and r != "-" for r in rest)):
        commands.choices[arguments.command].error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.paths += rest
    return arguments


def _add_options(name: str, command: ArgumentParser) -> None:
    add = command.add_argument
    if name == "bench":
        add("paths", nargs="*", metavar="PATH", help="your own transcripts; else a few examples")
        return
    _add_policy_options(command)
    if name == "stream":
        add("--hold", type=_positive, metavar="N", help="let up to N characters wait, in case they "
            "prove to be reasoning")  # fmt: skip
        return
    if name == "parse":
        add("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
        add("--reasoning", action="store_true", help="also give the reply's reasoning")
        return
    add("paths", nargs="+", metavar="PATH", help="a file, a folder, a glob, an fsspec URL, or -")
    if name in ("scan", "attachments"):
        add("-f", "--format", choices=FORMATS, help="default: by the output's name; a table on a "
            "terminal; else jsonl")  # fmt: skip
    if name == "attachments":
        command.set_defaults(tool_calls=True)
    if name == "stats":
        add("-f", "--format", choices=STATS_FORMATS, help="default: by the output's name; else "
            "a table")  # fmt: skip
        add("--by", action="append", type=partial(_some_of, _STAT_KEYS), metavar="KEY,...",
            help="count by these keys together; repeatable: "
            f"{', '.join(_STAT_KEYS)}")  # fmt: skip
    if name == "replies":
        add("-f", "--format", choices=(*FORMATS, "json"), help="as for scan; with --by, table or "
            "json")  # fmt: skip
        add("--by", type=partial(_some_of, _REPLY_KEYS), metavar="KEY,...", help="count replies "
            f"and their faults by these keys together: {', '.join(_REPLY_KEYS)}")  # fmt: skip
        add("--reasoning", action="store_true", help="also give each reply's reasoning")
    if name in _RECORD_COMMANDS:
        add("--kind", action="extend", dest="kinds", type=partial(_some_of, tuple(Kind)),
            metavar="KIND,...", help=", ".join(Kind))  # fmt: skip
        add("--rejected", action="store_true", help="only what the policy refuses")
        add("--tool-calls", action="store_true", help="also what was sent by a tool call")
        add("--failed", action="store_true", help="only the tool calls that failed")
        add("--strict", action="store_true", help="decode every line, to find all broken ones")
    if name in (*_RECORD_COMMANDS, "replies", "lint"):
        add("--unique", action=BooleanOptionalAction, default=name in ("replies", "attachments"),
            help="count a message once, however many copies hold it")  # fmt: skip
    if name in (*_RECORD_COMMANDS, "replies", "report"):
        add("-o", "--output", metavar="FILE", help="a path or a URL, written whole or not at all")
    if name in (*_RECORD_COMMANDS, "replies", "report", "lint"):
        add("--since", metavar="TIME", help="from this day or ISO 8601 time on; UTC by default")
        add("--until", metavar="TIME", help="up to and including this day or time")
    if name == "normalize":
        add("-o", "--output", required=True, metavar="DIR", help="the folder for the copies")
        add("--keep-media", action=BooleanOptionalAction, help="also leave the attachments' lines "
            "in the text; default: in OpenClaw's transcripts")  # fmt: skip
    elif name == "rewrite":
        _add_rewrite_options(command)
    else:
        add("--scheduler", metavar="ADDRESS", help="read on this Dask cluster")
    if name != "lint":
        add("--force", action="store_true", help="also replace files that richscan did not write")
    if name != "normalize":
        add("--shape", action="append", metavar="FILE", help="a JSON file that describes a shape "
            "of your own; repeatable")  # fmt: skip
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these files and "
        "folders; repeatable")  # fmt: skip
    add("-v", "--verbose", action="store_true", help="name each file that is left out, and why")
    add("-j", "--jobs", type=_positive, metavar="N", help="workers; default: one for each core")
    add("-q", "--quiet", action="store_true", help="no progress bar and no summary")


def _add_rewrite_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", metavar="DIR", help="the folder for the copies")
    add("--map", action="append", type=_prefixes, metavar="OLD=NEW", help="change the start of "
        "a source; repeatable, and the longest OLD that fits counts")  # fmt: skip
    add("--strip-query", action="store_true", help="remove a URL's query and other secrets")
    add("--redact", action="store_true", help="put a placeholder with the same extension")
    add("--rejected", action="store_true", help="change only what the policy refuses")
    add("-n", "--dry-run", action="store_true", help="list the changes, and write nothing")


def _add_policy_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("policy").add_argument
    add("--channel", choices=CHANNELS, help="start from this channel's preset")
    add("--dialect", choices=PRESETS, help="what to read beside the protocol (default: auto)")
    add("--tag", action="append", metavar="NAME", help="also read [[NAME]]; repeatable")
    add("--markdown-images", action=BooleanOptionalAction, help="attach ![alt](https://...)")
    add("--local-images", action=BooleanOptionalAction, help="attach ![alt](made/owl.png)")
    add("--embeds", action=BooleanOptionalAction, help="show embeds")
    add("--external-embeds", action=BooleanOptionalAction, help="show embeds of other sites")
    add("--embed-height", type=_positive, metavar="PIXELS", help="for an embed that gives none")
    for option, field, value, summary in (
        ("--allow-private-host", "allow_private_hosts", "HOST", "admit this host or *.suffix"),
        ("--allow-host", "allow_hosts", "HOST", "admit only such a host or *.suffix"),
        ("--deny-host", "deny_hosts", "HOST", "refuse this host or *.suffix"),
        ("--trusted-tool", "trusted_tools", "NAME", "read this tool's results too"),
        ("--trusted-tool-fields", "trusted_tool_fields", "NAME", "read only its media fields"),
        ("--root", "roots", "DIR", "also allow local files under this folder"),
    ):
        add(option, action="append", dest=field, metavar=value, help=f"{summary}; repeatable")
    add("--mount", action="append", dest="mounts", type=_mount, metavar="THERE=HERE",
        help="a container's folder, and this host's folder for it; repeatable")  # fmt: skip
    add("--workspace", metavar="DIR", help="check local files, relative to this folder")
    add("--max-items", type=_positive, metavar="N", help="attachments and canvases of one reply")
    add("--unchecked-files", action="store_true", help="list local files without a check")


def policy_from(arguments: Namespace) -> Policy:
    given = vars(arguments)
    fields = {name: given[name] for name in Policy.__slots__ if given.get(name) is not None}
    if (arguments.roots or arguments.mounts) and arguments.workspace is None:
        raise UsageError(f"{'--root' if arguments.roots else '--mount'} needs --workspace")
    try:
        if arguments.workspace is not None:
            fields["files"] = richscan.FilePolicy(
                arguments.workspace,
                roots=arguments.roots or (),
                mounts=dict(arguments.mounts or ()),
            )
        if arguments.tag:
            name = fields.get("dialect", "auto")
            tags = [*richscan.Dialect.named(name).tags, *arguments.tag]
            fields["dialect"] = richscan.Dialect.named(name, tags=tags)
        if arguments.channel:
            return Policy.for_channel(arguments.channel, **fields)
        return Policy(**fields)
    except ValueError as error:
        raise UsageError(str(error)) from None


def shapes_from(arguments: Namespace) -> tuple[richscan.Shape, ...]:
    """Each file has one object with the fields of a `Shape`, or a list of them."""
    shapes = []
    for path in arguments.shape or ():
        try:
            with open(path, "rb") as file:
                described = json.load(file)
            for fields in described if isinstance(described, list) else [described]:
                if not isinstance(fields, dict):
                    raise ValueError("expected an object with the fields of a shape")
                shapes.append(richscan.Shape(**fields))
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(
                f"{path}: {str(error).replace('Shape.__init__()', 'a shape')}"
            ) from None
    return tuple(shapes)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _mount(text: str) -> tuple[str, str]:
    there, _, here = text.partition("=")
    if not there or not here:
        raise ArgumentTypeError(f"expected two folders, as in /sandbox=./shared, not {text!r}")
    return there, here


def _prefixes(text: str) -> tuple[str, str]:
    old, equals, new = text.partition("=")
    if not (old and equals):
        raise ArgumentTypeError("expected two prefixes, as in /home/ann/=/srv/bot/")
    return old, new


def _some_of(choices: tuple[str, ...], text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip() for name in text.split(",")))
    for name in names:
        if name not in choices:
            raise ArgumentTypeError(f"{name!r} is none of {', '.join(choices)}")
    return names
