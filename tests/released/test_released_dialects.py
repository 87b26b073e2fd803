"""The second release wrote results_in_a_dialect.pickle, with the classes that it added."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from old_file_defaults import OLD_FILE_DEFAULTS

import richscan
from richscan import Change, FilePolicy, Outcome, Policy, ProblemReason, Retraction, Shape, Status


@pytest.fixture(scope="module")
def stored():
    return pickle.loads(Path(__file__).with_name("results_in_a_dialect.pickle").read_bytes())


def test_its_policy_still_gives_its_results(stored):
    text, policy = stored["text"], stored["policy"]
    reply = richscan.parse(text, policy)
    assert (reply, hash(reply)) == (stored["reply"], hash(stored["reply"]))
    assert (reply.reasoning, reply.media[0].caption) == ("Hm", "An owl")
    assert richscan.scan(text, policy) == stored["directives"]


def test_a_policy_keeps_its_choices_and_gets_the_later_defaults(stored):
    assert stored["plain_policy"] == Policy(dialect="protocol", external_embeds=True)
    assert replace(stored["policy"], max_items=1).dialect.tags == {"tts", "pin"}


def test_the_other_values_equal_todays(stored):
    (rejection,) = richscan.parse("MEDIA:../b.png").rejected
    assert stored["repeated"] == replace(rejection, repeated=True)
    assert stored["retraction"] == Retraction()
    assert stored["files"] == FilePolicy(
        "/", home="/srv", mounts={"/box": "/"}, max_files=3, **OLD_FILE_DEFAULTS
    )
    assert stored["change"] == Change("a.jsonl", 2, "a.png", "b.png", 1, None)
    assert stored["shape"] == Shape(
        messages="turns", role="from.kind", assistant=["bot"], text="body"
    )


def test_words_become_members_of_their_enums(stored):
    sent, failed = stored["records"]
    assert sent.status is Status.UNCHECKED
    assert sent.outcome is Outcome.SENT
    assert (failed.outcome, failed.error) == (Outcome.FAILED, "file not found")
    assert stored["problem"].reason is ProblemReason.NOT_FOUND
