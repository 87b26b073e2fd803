"""The fields of a `Policy`, which is all that a verdict may know of it."""

from richscan._grammar.dialect import PROTOCOL, Dialect
from richscan._model.frozen import Frozen
from richscan._policy.files import FilePolicy


class Options(Frozen):
    __slots__ = (
        "markdown_images", "embeds", "external_embeds", "embed_height", "allow_private_hosts",
        "deny_hosts", "trusted_tools", "files", "dialect", "local_images", "allow_hosts",
        "trusted_tool_fields",
    )  # fmt: skip
    _DEFAULTS = {  # noqa: RUF012
        "dialect": PROTOCOL,
        "local_images": False,
        "allow_hosts": None,
        "trusted_tool_fields": frozenset(),
    }
    markdown_images: bool
    embeds: bool
    external_embeds: bool
    embed_height: int | None
    allow_private_hosts: frozenset[str]
    deny_hosts: frozenset[str]
    trusted_tools: frozenset[str]
    files: FilePolicy | None
    dialect: Dialect
    local_images: bool
    allow_hosts: frozenset[str] | None
    trusted_tool_fields: frozenset[str]
