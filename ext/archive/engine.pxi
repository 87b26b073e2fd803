# The archive engine: raw JSON in, rows of records out, without the GIL.
#
#     filter the lines -> walk the JSON -> run the plan's rules -> unescape -> scan -> rows
#
# `richscan._core.twin.archive` is its reference.

include "json.pxi"
include "numbers.pxi"
include "table.pxi"
include "times.pxi"
include "plan.pxi"
include "output.pxi"
include "columns.pxi"
include "message.pxi"
include "rules.pxi"
include "entries.pxi"
include "files.pxi"
include "stored_rows.pxi"
include "strings.pxi"
include "extractor.pxi"
include "swaps.pxi"
include "sieve.pxi"
include "leads.pxi"
