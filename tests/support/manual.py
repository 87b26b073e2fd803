"""The manual's programs that need a server or a framework, and so are not run with their page."""

import re
from pathlib import Path

_NOT_RUN = re.compile(r"^<!-- not run -->\n```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def code_of(page):
    return _NOT_RUN.findall((Path(__file__).parents[2] / "docs" / page).read_text("utf-8"))
