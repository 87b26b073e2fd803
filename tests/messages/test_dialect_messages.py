"""`Turn`, `lint`, `neutralize` and `normalize_message` follow the policy's dialect."""

import random

import generated
import pytest

from richscan import (
    FilePolicy,
    Hidden,
    Policy,
    Retraction,
    Turn,
    feedback,
    lint,
    neutralize,
    normalize_message,
    parse,
)

OPENCLAW, HERMES = Policy(dialect="openclaw"), Policy(dialect="hermes")
URL = "https://cdn.example.com/a.png"


def sources(reply):
    return [item.source for item in reply.media]


def reasons(text, policy=OPENCLAW):
    return [finding.reason for finding in lint(text, policy)]


def test_a_turn_carries_an_open_element():
    turn = Turn(OPENCLAW)
    assert turn.block("<think>Maybe").reasoning == "Maybe"
    assert turn.block(f"MEDIA:{URL}").segments == (Hidden("think", f"MEDIA:{URL}", True),)
    reply = turn.block(f"</think>Hi\nMEDIA:{URL}2")
    assert (reply.text, sources(reply)) == ("Hi", [f"{URL}2"])


@pytest.mark.parametrize("repeated", [True, False])
def test_a_blocks_file_waits_for_the_final_reply(repeated):
    turn = Turn(OPENCLAW)
    assert turn.block(f"Hi\nMEDIA:{URL}").segments == ("Hi",)
    reply = turn.final("Hi" + f"\nMEDIA:{URL}" * repeated)
    assert (sources(reply), reply.duplicates) == ([URL], ())
    assert turn.final("Hi").media == ()


@pytest.mark.parametrize("blocks", [["No.</think>Sorry."], ["No.</think>", "Sorry."]])
def test_a_later_block_retracts_the_earlier_ones(blocks):
    turn = Turn(OPENCLAW)
    turn.block(f"[[reply_to:1]]\nMEDIA:{URL}")
    *_, reply = [turn.block(block) for block in blocks]
    assert (reply.segments[0], reply.text, reply.reply_to_id) == (Retraction(), "Sorry.", None)
    assert turn.final("Sorry.").media == ()


def test_the_final_reply_may_show_that_the_blocks_were_reasoning():
    turn = Turn(OPENCLAW)
    turn.block(f"MEDIA:{URL}")
    assert turn.final(f"MEDIA:{URL}\nNo.</think>Sorry.").media == ()


def test_a_last_block_that_closes_reasoning_refuses_what_waited():
    turn = Turn(OPENCLAW)
    turn.block(f"MEDIA:{URL}\nNo.</think>")
    reply = turn.final("No.")
    assert (reply.media, [item.reason for item in reply.rejected]) == ((), ["in_reasoning"])


def test_a_tools_text_has_no_dialect():
    turn = Turn(Policy(dialect="openclaw", trusted_tools=["tts"]))
    assert sources(turn.tool_result(f"<think>\nMEDIA:{URL}", tool="tts")) == [URL]


@pytest.mark.parametrize(
    "text", [f"<think>\nMEDIA:{URL}\n</think>No.", f"MEDIA:{URL}\n</think>No."]
)
def test_lint_reports_a_directive_in_reasoning_and_names_the_option(text):
    (finding,) = lint(f"é\n{text}", Policy(dialect="protocol"))
    assert finding.reason == "directive_in_reasoning"
    assert f"é\n{text}"[finding.start : finding.end] == f"MEDIA:{URL}"
    assert "default dialect" in finding.message
    assert "directive_in_reasoning" not in reasons(text)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("<think>The answer is 42.", ["no_answer"]),
        ("<think>The answer is 42.</think>", ["all_reasoning"]),
        ("<think>a</think>NO_REPLY", []),
        (f"<think>a</think>MEDIA:{URL}", []),
        ("<think>**MEDIA:a.png** [[reply_to_curent]]</think>Hi", []),
        ("**MEDIA:a.png**\n</think>Hi", ["lone_closer"]),
        ("\n</think>Hi", []),
        ("Hi.\n<think>And the rest", ["unclosed_opener"]),
        ("Hi.\n<think>", []),
        ('Hi.\n<tool_call>{"a": "b', ["leaked_call", "unclosed_opener"]),
        ("<think>a</think>\n**MEDIA:a.png**", ["media_wrapped"]),
        (f"MEDIA:{URL}\nNo.</think>", ["in_reasoning"]),
        ("[[tts:text]]a[[/tts:text]] Hi [[tts:a=1]]", []),
    ],
)
def test_lint_in_a_dialect(text, found):
    assert sorted(reasons(text)) == found


def test_a_model_is_not_blamed_for_its_templates_lone_closer():
    assert feedback("Plan.</think>Hi") == ""
    assert "never closed" in feedback("Hi.\n<think>And the rest")


def test_lint_accepts_loose_media_where_it_counts():
    assert reasons(f"- **MEDIA:{URL}**", HERMES) == []
    assert reasons("- **MEDIA:/a.png**") == ["media_wrapped"]


@pytest.mark.parametrize("policy", [OPENCLAW, HERMES], ids=["openclaw", "hermes"])
def test_neutralized_text_swallows_nothing(policy):
    families = [generated.ELEMENTS, generated.SILENCE, generated.LOOSE, generated.SPACE]
    for seed in range(1500):
        rng = random.Random(seed)
        text = "".join(generated.fragments(rng, 6, families))
        safe = neutralize(text, policy)
        assert safe.replace("\u2060", "").strip("\n") == text.strip("\n")
        assert neutralize(safe, policy) == safe
        for before, after in (("", ""), ("Quote. ", ""), ("Quote:\n", "\nEnd."), ('"', '"')):
            assert parse(before + safe + after, policy).text == before + safe + after


@pytest.mark.parametrize("marker", ["</think>", "<|eos|>", "NO_REPLY", "[SILENT]", "MEDIA：/a.png"])
def test_two_halves_make_no_marker(marker):
    for cut in range(len(marker)):
        joined = f"Hi.\n{neutralize(marker[:cut], HERMES)}{neutralize(marker[cut:], HERMES)}\nBye."
        assert parse(joined, HERMES).text == joined


def test_neutralize_leaves_other_words_alone():
    text = "Write to no_reply@example.com, <b>think</b> it over, and make it final"
    assert neutralize(text, OPENCLAW) == text


def normalized(*parts, **options):
    return normalize_message({"role": "assistant", "content": list(parts)}, OPENCLAW, **options)


def test_normalize_loses_nothing_that_it_takes_out():
    text = '<think>a</think>Hi. [[tts:x=1]]<tool_call id="7">{}</tool_call>\nNO_REPLY<|eos|>'
    assert normalized(text) == {
        "role": "assistant",
        "content": ["Hi."],
        "richscanRejected": [{"reason": "leaked_call", "source": ""}],
        "richscanTags": [["tts", "x=1"]],
        "richscanHidden": [
            {"name": "think", "text": "a", "is_reasoning": True},
            {"name": "tool_call", "text": "{}", "is_reasoning": False},
        ],
        "richscanMarkup": [
            "<think>",
            "</think>",
            '<tool_call id="7">',
            "</tool_call>",
            "NO_REPLY",
            "<|eos|>",
        ],
        "richscanSilence": "NO_REPLY",
        "richscan": 1,
    }


def test_normalize_takes_back_earlier_parts():
    signed = {"type": "text", "text": f"MEDIA:{URL}\nHm", "id": 1}
    stored = normalized(signed, "more</think>", "Hi")
    assert stored["content"] == [signed | {"text": ""}, "Hi"]
    assert stored["richscanHidden"][0]["text"] == f"MEDIA:{URL}\nHm\nmore"
    assert "openclawDelivery" not in stored


def test_a_canvas_keeps_its_place():
    canvas = parse('[embed ref="a" /]').canvases[0].to_dict()
    assert normalized('a\n[embed ref="a" /]\nb')["content"] == ["a", canvas, "b"]


def test_the_final_reply_may_put_a_waiting_file_in_reasoning():
    turn = Turn(OPENCLAW)
    turn.block(f"Hm\nMEDIA:{URL}")
    assert sources(turn.final(f"<think>Hm\nMEDIA:{URL}\nNo.</think>Sorry")) == []


@pytest.mark.parametrize("final", ["Done", "MEDIA:a.txt"])
def test_a_file_that_changed_while_it_waited_is_checked_again(tmp_path, final):
    turn = Turn(Policy(dialect="openclaw", files=FilePolicy(tmp_path)))
    (tmp_path / "a.txt").write_text("Draft")
    turn.block("MEDIA:a.txt")
    (tmp_path / "a.txt").write_text("The real one")
    (attachment,) = turn.final(final).media
    with attachment.open() as file:
        assert file.read() == b"The real one"


def test_a_file_that_went_while_it_waited_is_refused(tmp_path):
    turn = Turn(Policy(dialect="openclaw", files=FilePolicy(tmp_path)))
    (tmp_path / "a.txt").write_text("Draft")
    turn.block("MEDIA:a.txt")
    (tmp_path / "a.txt").unlink()
    assert [item.reason for item in turn.final("Done").rejected] == ["not_found"]


def test_a_block_inside_a_fence_is_no_silence():
    turn, blocks = Turn(OPENCLAW), ["```json", '{"action":"NO_REPLY"}', "NO_REPLY", "```"]
    assert [turn.block(block).text for block in blocks] == blocks


def test_normalizing_keeps_every_silence_token():
    message = {"role": "assistant", "content": "NO_REPLY\nHi\nHEARTBEAT_OK"}
    assert normalize_message(message, OPENCLAW)["richscanMarkup"] == ["NO_REPLY", "HEARTBEAT_OK"]
