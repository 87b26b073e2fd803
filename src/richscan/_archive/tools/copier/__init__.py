"""The copier, which `rewrite` and `normalize` share. They differ only in the edit that they make.

    input files -> `transcripts` -> `run`: for each, `walk` with an edit -> `folder`

A transcript is a file that can be copied from start to end: JSON Lines, a JSON document or text. A
store holds many of them: it is a database, or a tar or zip file. Each store is first unpacked into
a private temporary folder, so that the later steps know only transcripts.
"""
