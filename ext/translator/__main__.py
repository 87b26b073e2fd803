"""Usage: python -m translator SOURCE_FOLDER OUTPUT_FILE"""

import sys
from pathlib import Path

from translator.output import translate
from translator.source import Source

folder, output = map(Path, sys.argv[1:])
translated = translate(Source(folder))
# An unchanged file keeps its time, so that nothing is compiled again.
if not output.exists() or output.read_text("utf-8") != translated:
    output.write_text(translated, "utf-8")
