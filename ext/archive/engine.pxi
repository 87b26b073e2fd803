# The archive engine: raw JSON in, rows of records out, without the GIL.
#
#     filter the lines -> walk the JSON -> run the plan's rules -> unescape -> scan -> rows
#
# `richscan._twin.archive` is its reference.

include "archive/json.pxi"
include "archive/table.pxi"
include "archive/plan.pxi"
include "archive/formats.pxi"
include "archive/columns.pxi"
include "archive/message.pxi"
include "archive/rules.pxi"
include "archive/entries.pxi"
include "archive/files.pxi"
include "archive/strings.pxi"
include "archive/extractor.pxi"
include "archive/sieve.pxi"
