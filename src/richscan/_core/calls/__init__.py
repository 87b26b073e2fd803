"""Tool calls that a model wrote into its text, read back into names and arguments.

The scanner finds where a call starts and ends. The draft passes that text to the `collector`, which
has it read in the syntaxes that the call's row names: `json_calls`, `tag_calls`, `gemma_calls` and
`python_calls`. `bare` finds the calls that have no delimiters. Nothing here is imported before a
message has a call or the caller gives tools, and nothing is ever evaluated.
"""
