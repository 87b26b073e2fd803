"""results.pickle was written by the release that has format version 1."""

import pickle
from pathlib import Path, PurePosixPath

import pytest
from invariants import PROTOCOL
from old_file_defaults import OLD_FILE_DEFAULTS

import richscan
from richscan import Attachment, FilePolicy, Policy


@pytest.fixture(scope="module")
def stored():
    return pickle.loads(Path(__file__).with_name("results.pickle").read_bytes())


def test_results_equal_todays(stored):
    assert stored["reply"] == richscan.parse(stored["text"], PROTOCOL)
    assert hash(stored["reply"]) == hash(richscan.parse(stored["text"], PROTOCOL))
    assert stored["directives"] == richscan.scan(stored["text"])
    assert stored["findings"] == richscan.lint(stored["text"], PROTOCOL)
    assert stored["stored_canvas"].to_dict()["rawText"] == "a"


def test_an_attachment_equals_one_made_with_the_old_arguments(stored):
    path, identity = PurePosixPath("/srv/a.png"), (1, 2, 70, 4, 5)
    made = Attachment("a.png", False, "image", "image/png", False, True, path, 70, identity)
    assert stored["checked"] == made


def test_policies_equal_todays_and_work(stored):
    policy = Policy.for_channel(
        "telegram", deny_hosts=["*.example.org"], trusted_tools=["tts"], external_embeds=True
    )
    assert stored["policy"] == policy
    options = OLD_FILE_DEFAULTS | {"max_image_bytes": 1000}
    assert stored["with_files"].files == FilePolicy("/", home="/srv", **options)
    reply = richscan.parse("![a](https://a.example.org/b.png)", stored["policy"])
    assert [item.reason for item in reply.rejected] == ["denied_host"]
