# cython: language_level=3, annotation_typing=False, auto_pickle=False
# cython: freethreading_compatible=True
"""The short ways to a verdict, for a URL or an embed in its usual spelling.

They only take such a spelling apart more quickly. Anything else goes to `sources.py` or
`embeds.py`, which would give the same verdict for the usual spelling too.

The fallback runs this file as it is. For the extension, Cython compiles it with `native_usual.pxd`,
and `compiled.py` picks one of the two.
"""

from richscan._model.canvas import Canvas
from richscan._model.extensions import KNOWN, type_by_name
from richscan._model.results import Attachment, Reason
from richscan._policy.embeds import canvas_page, judge_any_embed
from richscan._policy.file_options import Checked
from richscan._policy.paths import MAX_LENGTH
from richscan._policy.policy import Policy
from richscan._policy.sources import judge_any_source
from richscan._policy.urls import refuse_common_host

_HTTPS, _REF, _TITLE = "https://", 'ref="', '" title="'
_NOT_KNOWN = object()
# Most names end in a dot and three small letters. As one number, those need no string of their own.
_BY_ENDING = {
    int.from_bytes(f".{extension}".encode()): types
    for extension, types in KNOWN.items()
    if len(extension) == 3
}


def judge_source(
    source: str, policy: Policy, checked: Checked | None = None, _alt: str = ""
) -> Attachment | Reason:
    """The attachment for `source`, or the reason to refuse it."""
    url = source if type(source) is str else ""  # A compiled function takes no subclass for a str.
    path_end = _end_of_path(url)
    path_start = url.find("/", len(_HTTPS), path_end) if path_end else 0
    if path_start <= len(_HTTPS):
        return judge_any_source(source, policy, checked)
    authority = url[len(_HTTPS) : path_start]
    known = getattr(policy, "_host_verdicts", None)
    is_accepted = known is not None and known.get(authority, _NOT_KNOWN) is None
    if not is_accepted and (reason := refuse_common_host(authority, policy)):
        return reason
    # The path starts with a slash, so no ending reaches back into the host's name.
    ending = 0
    for index in range(path_end - 4, path_end):
        ending = ending << 8 | ord(url[index])
    types = _BY_ENDING.get(ending)
    media_type, mime = types or type_by_name(url[path_start:path_end])
    return Attachment(url, True, media_type, mime, False, True, None, None, None, None)


def _end_of_path(source: str) -> int:
    """0 unless the source is an `https:` URL of printable ASCII, with no space or backslash."""
    if len(source) > MAX_LENGTH or not source.startswith(_HTTPS):
        return 0
    end = 0
    for index, character in enumerate(source):
        if "a" <= character <= "z":
            continue
        if not "!" <= character <= "~" or character == "\\":
            return 0
        if character in "?#" and not end:
            end = index
    return end or len(source)


def judge_embed(
    attribute_text: str, policy: Policy, _checked: Checked | None = None, _alt: str = ""
) -> Canvas | Reason:
    """The usual embed has a `ref` that needs no escaping, and perhaps a title after it."""
    ref_end = attribute_text.find('"', len(_REF)) if attribute_text.startswith(_REF) else 0
    title_start, last = ref_end + len(_TITLE), len(attribute_text) - 1
    has_title = (
        attribute_text.startswith(_TITLE, ref_end) and attribute_text.find('"', title_start) == last
    )
    ref = attribute_text[len(_REF) : ref_end]
    is_usual = ref_end > len(_REF) and (has_title or ref_end == last) and _is_a_word(ref)
    if not (is_usual and policy.embeds):
        return judge_any_embed(attribute_text, policy)
    title = attribute_text[title_start:last].strip() or None
    return Canvas(canvas_page(ref, policy), ref, title, policy.embed_height, None)


def _is_a_word(text: str) -> bool:
    for character in text:
        is_letter = "a" <= character <= "z" or "A" <= character <= "Z"
        if not (is_letter or "0" <= character <= "9" or character in "_-"):
            return False
    return True
