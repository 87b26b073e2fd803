"""What to tell a model whose reply did not arrive whole."""

from collections import defaultdict
from collections.abc import Iterable

from richscan._core.backend import core
from richscan._messages.lint import lint
from richscan._messages.lint.mends import FOR_THE_MODEL
from richscan._model.buffer import Buffer
from richscan._policy.instructions import instructions_for
from richscan._policy.policy import DEFAULT_POLICY, Policy

_MOST_LINES = 10


def feedback(
    text: str | Buffer, policy: Policy = DEFAULT_POLICY, *, tools: Iterable[object] | None = None
) -> str:
    """A message to send back to the model: what did not arrive, and what is allowed.

    It is empty if all arrived.

    Args:
        text: The model's raw reply.
        policy: The policy with which the reply was delivered.
        tools: The request's tools, by which a leaked call with no delimiters is known.
    """
    # A model whose template opens its reasoning writes a lone closer in every reply, and rightly.
    findings = [item for item in lint(text, policy, tools=tools) if item.reason != "lone_closer"]
    if not findings:
        return ""
    # A finding's message adds advice for the operator to these.
    refusals = {
        (item.reason.value, item.start): item.message for item in core.parse(text, policy).rejected
    }
    lines: dict[str, dict[int, None]] = defaultdict(dict)
    for finding in findings:
        message = refusals.get((finding.reason, finding.start), finding.message)
        lines[FOR_THE_MODEL.get(finding.reason, message)][finding.line] = None
    faults = [f"- {_place(list(numbers))}: {message}" for message, numbers in lines.items()]
    allowed = instructions_for(policy, names_folders=False)
    return "\n".join(["Some of your last reply did not arrive.", *faults, "", allowed])


def _place(lines: list[int]) -> str:
    more = f" and {len(lines) - _MOST_LINES} more" if len(lines) > _MOST_LINES else ""
    return f"Line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_MOST_LINES]))}{more}"
