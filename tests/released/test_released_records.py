"""A scan still gives the records that the first release wrote for a generated transcript."""

import gzip
import json
from pathlib import Path

import pytest

import richscan


@pytest.mark.parametrize("strict", [False, True])
def test_the_same_records(strict, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    lines = gzip.decompress(Path("records.jsonl.gz").read_bytes()).splitlines()
    policy = richscan.Policy(
        trusted_tools=["tts"], markdown_images=True, dialect="protocol", external_embeds=True
    )
    records = richscan.scan_archive("transcript.jsonl.gz", policy=policy, strict=strict)
    written = [richscan.Record(*json.loads(line).values()) for line in lines]
    # A keyword in another case stands before this URL, and counts only before an extension now.
    kept = [record for record in written if not str(record.value).startswith("https://e.com/c")]
    assert list(records) == kept
