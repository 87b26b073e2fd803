"""Names that mark keys or credentials."""

import re
from collections.abc import Sequence

from richscan._model.extensions import type_by_name

_FOLDERS = frozenset(("credentials", "secrets"))
_KEY_FILE = (
    r"^(?:id_(?:rsa|dsa|ecdsa|ed25519)|ssh_host_|authorized_keys|known_hosts|kubeconfig)"
    r"|^(?:auth|auth-profiles|openclaw|openclaw-agent)\.(?:json|sqlite)"
    r"|\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfstate)(?:\.|\Z)"
)
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
# Whose secret it is. Such a word may stand on either side: `prod_key`, `token_github`.
_OWNER = (
    r"prod|production|staging|dev|development|live|admin|root|server|db|bot|ci|aws|azure|gcp"
    r"|google|git ?hub|git ?lab|open ?ai|anthropic|stripe|slack|discord|telegram"
)
_WHICH_ONE = rf"{_OWNER}|test|local|backup|bak|copy|export|new|old|final"
_KIND_OF_KEY = (
    rf"{_OWNER}|deploy|deployment|ssh|gpg|pgp|rsa|tls|ssl|jwt|auth|signing|encryption|master"
    r"|recovery|wallet"
)
# Most of these count only as the last word: `github_token` is a secret, `token_usage` is not.
_SECRET_WORDS = (
    r"\b(?:credentials?|client secrets?|service account|(?:api|access|private|secret) ?keys?)\b"
    r"|^(?:secrets|passwords|creds) (?!(?:of|to|and|in|management|manager|policy|guide)\b)"
    r"|(?:\b(?:secrets?|passwords?|passwd|creds|tokens?|(?:recovery|backup) codes|seed phrase)"
    rf"|(?:^|\b(?:{_KIND_OF_KEY}) )keys?)(?: (?:{_WHICH_ONE}))*\Z"
)
# The tokens of a design system or of a language model open nothing.
_OTHER_TOKENS = (
    r"\b(?:design|colou?r|theme|style|spacing|typography|css|ui|input|output|prompt|completion"
    r"|total|max|special) tokens?\b"
)


def is_sensitive(names: Sequence[str]) -> bool:
    """`names` are the folders below the root, and then the file."""
    *folders, file = names
    if any(name.startswith(".") for name in names) or re.search(_KEY_FILE, file.lower()):
        return True
    if any(folder.lower() in _FOLDERS for folder in folders):
        return True
    # `forgot-password.png` is a screenshot, and the type check will hold it to that.
    if type_by_name(file)[0] in ("image", "audio", "video"):
        return False
    stem = file.rpartition(".")[0] or file
    return _names_a_secret(stem) or _names_a_secret(file.partition(".")[0])


def _names_a_secret(stem: str) -> bool:
    words = " ".join(re.findall(_WORD, stem)).lower()
    return re.search(_SECRET_WORDS, re.sub(_OTHER_TOKENS, "words", words)) is not None
