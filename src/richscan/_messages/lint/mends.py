"""What to do about each rejection, and the sentence for each near miss."""

from richscan._grammar.dialect import Dialect, tags_of
from richscan._grammar.keywords import KEYWORD
from richscan._model.results import Reason

MENDS = {
    Reason.NOT_HTTPS: "Use an https:// URL, or save the file in the workspace.",
    Reason.INVALID_URL: "Check the host, and percent-encode spaces and backslashes.",
    Reason.CREDENTIALS: "Remove the part before the @.",
    Reason.PRIVATE_HOST: "Use a public host, or list this one in allow_private_hosts.",
    Reason.DENIED_HOST: "Use another host, or change deny_hosts or allow_hosts.",
    Reason.TRAVERSAL: "Write the path without '..'.",
    Reason.UNSUPPORTED_PATH: "Use an absolute, workspace-relative or ~/ path on this host.",
    Reason.TOO_LONG: "Keep it to 4,096 characters.",
    Reason.OUTSIDE_ROOTS: "Copy it into the workspace, or add its folder to roots.",
    Reason.NOT_FOUND: "Check the name; a relative path starts at the workspace.",
    Reason.NOT_A_FILE: "Name a file, not a folder, a pipe or a device.",
    Reason.UNREADABLE: "Check its permissions, and that it is fully written.",
    Reason.SENSITIVE_FILE: "If it holds no key and is safe to send, copy it to an ordinary name.",
    Reason.TOO_LARGE: "Make it smaller, or raise the size cap for its kind.",
    Reason.TYPE_NOT_ALLOWED: "Convert it, or add its type to allowed_types.",
    Reason.TYPE_MISMATCH: "Check that it was written whole, and give it the right extension.",
    Reason.NO_FILE_POLICY: (
        "Give the policy a FilePolicy (--workspace), or set unchecked_files (--unchecked-files)"
        " if you check paths elsewhere."
    ),
    Reason.UNTRUSTED_TOOL: "List the tool in trusted_tools or trusted_tool_fields.",
    Reason.EMBED_NO_URL: 'Add ref="..." or url="...".',
    Reason.EMBED_TARGET: "Remove the target attribute.",
    Reason.EMBED_UNSAFE_URL: "Use a ref, or a public https URL whose host is in allow_hosts.",
    Reason.EMBED_SURFACE: "Send a link or an attachment instead.",
    Reason.IN_REASONING: "Write the answer, with its attachments, after the closing tag.",
    Reason.TOO_MANY_FILES: "Send them in several replies, or raise max_files.",
    Reason.TOO_MANY_ITEMS: "Send them in several replies, or raise max_items.",
    Reason.NO_ANSWER: "Close the reasoning before the answer, and make tool calls by the API.",
    Reason.LEAKED_CALL: (
        "The call was written as text. Turn on the server's tool parser, or recover the call from"
        " tool_calls."
    ),
    Reason.CUT_OFF: "Raise the limit on the reply's tokens.",
}

_EMBED = '[embed ref="..." /]'
NEAR_MISSES = {
    "media_wrapped": "MEDIA: inside formatting is text. Start the line with plain MEDIA:.",
    "media_mid_line": "MEDIA: after other text is text. Put it on a line of its own.",
    "media_in_code": (
        "MEDIA: in a code block is text. Close the fence before it, or remove its indentation."
    ),
    "media_keyword": "The keyword is not read as written. Write MEDIA: in capitals, with no gap.",
    "media_no_source": (
        "No file or URL follows MEDIA: on its line. Give an https URL or a path such as ./name."
    ),
    "media_too_long": "A MEDIA: line over 16 KiB is text. Put each path or URL on its own line.",
    "media_left_over": (
        "This part of the MEDIA: line stays as text. Quote the whole name, or start a new line."
    ),
    "broken_tag": (
        "This tag is malformed and stays as text. Put two brackets on each side, on one line;"
        " an ID or a value follows a colon, and has 1 to 256 characters."
    ),
    "directive_in_reasoning": (
        "This directive stands in reasoning, and still counts. To make reasoning inert, use the"
        " default dialect."
    ),
    "all_reasoning": (
        "The message is all reasoning, so nothing is shown. Close the reasoning before the answer."
    ),
    "lone_closer": (
        "No opener precedes this closer, so all before it was taken for reasoning and is hidden. If"
        " the model's template opens no reasoning, set lone_closers=False."
    ),
    "unclosed_opener": (
        "This opener is never closed, so all after it is hidden. Close it, or put it in backticks"
        " if it is meant as text."
    ),
    "unknown_markup": (
        "This looks like a model's markup, and is shown as text. To hide it, give the dialect its"
        " pair of delimiters."
    ),
    "local_image": (
        "A Markdown image of a local file is text. Write a MEDIA: line, or set local_images."
    ),
    "block_embed": f"An embed with a body is text. Save it as a canvas and write {_EMBED}.",
    "broken_embed": f"This embed is malformed and stays as text. Write it as {_EMBED}.",
    "retired_view": f"[view] is retired and stays as text. Write {_EMBED}.",
}
# For `feedback`, in place of a sentence that speaks to the operator or to the user.
FOR_THE_MODEL: dict[str, str] = {
    "directive_in_reasoning": "This directive stands in reasoning, and was acted on all the same.",
    "local_image": f"A Markdown image of a local file is text. Write a {KEYWORD} line.",
    "unknown_markup": "This markup was shown to the user as text. Leave it out of the answer.",
    Reason.NO_ANSWER: f"The user got no answer. {MENDS[Reason.NO_ANSWER]}",
    Reason.LEAKED_CALL: (
        "This tool call was written as text, so it did not run and has no result. Use your tools"
        " through the API."
    ),
}


def near_miss_message(reason: str, dialect: Dialect) -> str:
    if reason != "unknown_tag":
        return NEAR_MISSES[reason]
    *others, last = (tag.example for tag in tags_of(dialect))
    return f"This tag is unknown and stays as text. Write {', '.join(others)} or {last}."
