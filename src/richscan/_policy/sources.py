"""From a source, which is a URL or a path, to the `Attachment` to send or a reason to refuse it."""

from richscan._model.extensions import type_by_name
from richscan._model.results import Attachment, Reason
from richscan._policy.file_options import Checked
from richscan._policy.paths import has_scheme, local_path
from richscan._policy.policy import Policy
from richscan._policy.urls import refuse_url


def judge_any_source(source: str, policy: Policy, checked: Checked | None) -> Attachment | Reason:
    if has_scheme(source):
        return refuse_url(source, policy) or _remote(source)
    path, reason = local_path(source)
    if reason is not None:
        return reason
    if policy.files is not None:
        return policy.files._judge(path, {} if checked is None else checked)
    if not policy.unchecked_files:
        return Reason.NO_FILE_POLICY
    media_type, mime = type_by_name(path)
    return Attachment(path, False, media_type, mime, False, False, None, None, None, None)


def _remote(url: str) -> Attachment:
    path = url.partition("#")[0].partition("?")[0][len("https://") :].partition("/")[2]
    media_type, mime = type_by_name(path)
    return Attachment(url, True, media_type, mime, False, True, None, None, None, None)
