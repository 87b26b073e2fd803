"""The fallback's ways to search, skip and store text, on which the scanner's rules are written.

Each has a twin of the same name in `ext/primitives/`, which uses vectors and C where these use
`re`. A primitive decides nothing about the grammar.
"""
