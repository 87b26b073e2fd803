"""A policy in words, for a model's system prompt."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from richscan._grammar.dialect import Dialect, is_a_phrase
from richscan._grammar.keywords import EMBED, KEYWORD
from richscan._grammar.tags import TAGS
from richscan._model.extensions import KNOWN, UNKNOWN_TYPE, media_type_of
from richscan._model.results import Kind
from richscan._policy.file_options import MIB, size_limit
from richscan._policy.files import FilePolicy
from richscan._policy.hosts import is_listed, judge_authority

_TAGS = {tag.kind: tag.example for tag in TAGS}
_FAMILIES = {"image/*": "images", "audio/*": "audio", "video/*": "video", "text/*": "text"}
_NO_FILES = "You cannot attach files."


@dataclass(frozen=True, match_args=False)
class _Options(Protocol):
    """The fields of a `Policy` that are read here. Importing the class would make a cycle."""

    markdown_images: bool
    local_images: bool
    embeds: bool
    external_embeds: bool | None
    allow_hosts: frozenset[str] | None
    allow_private_hosts: frozenset[str]
    deny_hosts: frozenset[str]
    files: FilePolicy | None
    unchecked_files: bool
    max_items: int | None
    dialect: Dialect


def instructions_for(policy: _Options, names_folders: bool = True) -> str:
    sentences = [*_on_items(policy, names_folders)] if policy.max_items != 0 else [_NO_FILES]
    sentences.append(
        f"To reply to the last message, start with {_TAGS[Kind.REPLY_TO_CURRENT]};"
        f" for another, with {_TAGS[Kind.REPLY_TO]}."
    )
    if tokens := sorted(policy.dialect.silent, key=lambda t: (is_a_phrase(t), len(t), t)):
        # The longer silence tokens are for special occasions, such as a heartbeat.
        sentences.append(f"To send nothing, answer with only {tokens[0]}.")
    return " ".join(sentences)


def _on_items(policy: _Options, names_folders: bool) -> Iterator[str]:
    url, path = _url(policy), _path(policy, names_folders)
    if url or path:
        yield f"To attach a file, write {KEYWORD}SOURCE on a line of its own, with no formatting."
        yield f"SOURCE is {', or '.join(filter(None, (path, url)))}."
        if not path:
            yield "You cannot attach local files."
        elif policy.files:
            yield _file_limits(policy.files)
        images = ["URL"] * bool(url and policy.markdown_images)
        if images := images + ["path"] * bool(path and policy.local_images):
            yield f"A Markdown image with such a {_either(images)} is attached too."
        yield f"To send audio as a voice message, add {_TAGS[Kind.AUDIO_AS_VOICE]}."
    else:
        yield _NO_FILES
    if policy.embeds:
        yield f'To show a canvas that you have saved, write {EMBED} ref="ID" title="TITLE" /].'
        if url and (
            policy.allow_hosts if policy.external_embeds is None else policy.external_embeds
        ):
            yield f'To show a web page, write {EMBED} url="URL" /] with {url}.'
    if policy.max_items and (url or path or policy.embeds):
        yield f"One reply can carry up to {policy.max_items} of these."


def _url(policy: _Options) -> str | None:
    named = policy.allow_private_hosts if policy.allow_hosts is None else policy.allow_hosts
    hosts = [host for host in named if _is_admitted(host, policy)]
    if policy.allow_hosts is None:
        url = "a public https URL" + (f" or one on {_either(hosts)}" if hosts else "")
    elif hosts:
        url = f"an https URL on {_either(hosts)}"
    else:
        return None
    return url + (f", but not on {_either(policy.deny_hosts)}" if policy.deny_hosts else "")


def _is_admitted(pattern: str, policy: _Options) -> bool:
    is_public = judge_authority(pattern.replace("*", "any"))[1] is None
    may_be_reached = is_public or is_listed(pattern, policy.allow_private_hosts)
    return may_be_reached and not is_listed(pattern, policy.deny_hosts)


def _path(policy: _Options, names_folders: bool) -> str | None:
    if (files := policy.files) is None:
        return "a file's path" if policy.unchecked_files else None
    if not (files.allowed_types and files.max_files):
        return None
    folders = [*map(str, files.roots), *(there for there, _ in files.mounts)]
    others = f" or under {_either(folders)}" if folders and names_folders else ""
    return f"the path of a file in your workspace{others}"


def _file_limits(files: FilePolicy) -> str:
    # The first extension of a type is its usual one.
    names = {mime: f".{extension}" for extension, (_, mime) in reversed(KNOWN.items())}
    names |= _FAMILIES | {UNKNOWN_TYPE: "files of unknown type"}
    types = _either(names.get(mime, mime) for mime in files.allowed_types)
    kinds = sorted({media_type_of(mime) for mime in files.allowed_types})
    sizes = ", ".join(f"{kind} {_size(size_limit(files, kind))}" for kind in kinds)
    return f"Local files may be {types}, up to these sizes: {sizes}."


def _size(count: int) -> str:
    return f"{count // MIB} MiB" if count and count % MIB == 0 else f"{count:,} bytes"


def _either(names: Iterable[str]) -> str:
    *others, last = sorted(set(names), key=lambda name: (name.startswith("."), name))
    return f"{', '.join(others)} or {last}" if others else last
