"""Names that mark keys or credentials."""

import re
from collections.abc import Sequence

from richscan._extensions import type_by_name

_FOLDERS = frozenset(("credentials", "secrets"))
_KEY_FILE = re.compile(
    r"^(?:id_(?:rsa|dsa|ecdsa|ed25519)|ssh_host_|authorized_keys|known_hosts|kubeconfig)"
    r"|^(?:auth|auth-profiles|openclaw|openclaw-agent)\.(?:json|sqlite)"
    r"|\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfstate)(?:\.|\Z)"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COPY_WORDS = frozenset(("backup", "bak", "copy", "export", "new", "old"))
# Most count only as the last word: `github_token` holds one, `token_usage` is about them.
_SECRET_WORDS = re.compile(
    r"\b(?:credentials?|client secrets?|service account|(?:api|access|private|secret) ?keys?)\b"
    r"|\b(?:secrets?|passwords?|passwd|creds|tokens?|(?:recovery|backup) codes)\Z"
)


def is_sensitive(names: Sequence[str]) -> bool:
    """`names` are the folders below the root, and then the file."""
    *folders, file = names
    if any(name.startswith(".") for name in names) or _KEY_FILE.search(file.lower()):
        return True
    if any(folder.lower() in _FOLDERS for folder in folders):
        return True
    # `forgot-password.png` is a screenshot, and the type check will hold it to that.
    if type_by_name(file)[0] in ("image", "audio", "video"):
        return False
    stem = file.rpartition(".")[0] or file
    return _names_a_secret(stem) or _names_a_secret(file.partition(".")[0])


def _names_a_secret(stem: str) -> bool:
    words = [word.lower() for word in _WORD.findall(stem)]
    while words and words[-1] in _COPY_WORDS:
        words.pop()
    return _SECRET_WORDS.search(" ".join(words)) is not None
