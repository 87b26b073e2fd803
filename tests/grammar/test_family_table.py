"""Every row of the table of families, in every way in. A new row is tested by being there."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from invariants import check_stream_equals_parse

import richscan
from richscan import Dialect, Hidden, Policy
from richscan._grammar.compile import markup_of
from richscan._grammar.families import CALL_ELEMENTS, FAMILIES, THINKING, TOOL_CALLS
from richscan._grammar.patterns import Point, example_of, pattern_of
from richscan._grammar.rows import CallSyntax, Counts, Role, Row

URL = "https://cdn.example.com/a.png"
INSIDE = f"\nsecret\nMEDIA:{URL}\n[[reply_to:7]] more."
SHARED = [Row(Role.REASONING, element=name) for name in THINKING]
SHARED += [Row(Role.CALL, element=name, calls=CallSyntax.ANY) for name in CALL_ELEMENTS]
SHARED += [Row(Role.CALL, element=name) for name in TOOL_CALLS if name not in CALL_ELEMENTS]


class Example(NamedTuple):
    name: str
    row: Row
    template: str
    opener: str
    closer: str
    # What has to follow the closer, and stays.
    after: str = ""

    def around(self, content):
        if self.row.json:
            content = "" if self.opener.endswith(("{", '"')) else " {"
            content += '"' * (not self.opener.endswith('"')) + 'a": "secret [[reply_to:7]]"}'
            content += "]" * self.opener.endswith("[{")
        reasoning = "<think></think>" * (self.row.counts is Counts.AFTER_REASONING)
        call = "<tool_call></tool_call>\n" * (self.row.counts is Counts.AFTER_A_CALL)
        return reasoning + call + self.opener + content + self.closer


def examples():
    for family, rows in {"": SHARED, **FAMILIES}.items():
        for row in rows:
            ends = [
                (example_of(pattern_of(end)), example_of(pattern_of(end.partition("‸")[2] + " ")))
                for end in (*row.closers, *row.ends)
            ]
            if row.element:
                tag = f"<{row.element}>"
                yield Example(row.element, row, tag, tag, f"</{row.element}>")
            for template in row.openers:
                opener = example_of(pattern_of(template))
                for closer, after in ends or [("", "")]:
                    yield Example(family, row, template, opener, closer, after)


def each(*roles):
    chosen = [example for example in examples() if example.row.role in roles]
    if roles == HIDING:
        chosen = [example for example in chosen if hides(example)]
    return pytest.mark.parametrize("example", chosen, ids=lambda e: ascii(e.opener + e.closer))


HIDING = (Role.REASONING, Role.CALL, Role.HIDDEN)


def hides(example):
    return example.row.role in HIDING and example.row.counts is not Counts.NOWHERE


def words_of(message):
    content = message["content"]
    parts = [{"text": content}] if isinstance(content, str) else content
    return " ".join(part.get("text", "") for part in parts).split()


def hiding_message(example):
    """The message and its visible text. A row that nothing ends hides the rest."""
    ends = example.closer or example.row.json
    content = INSIDE.lstrip() if example.opener.endswith("\n") else INSIDE
    visible = ["Before.", *example.after.split(), "After."] if ends else ["Before."]
    return f"Before.\n\n{example.around(content)}\nAfter.", visible


@each(*HIDING)
def test_a_row_hides_its_content(core, example):
    text, visible = hiding_message(example)
    reply = core.parse(text)
    assert (reply.text.split(), reply.media, reply.reply_to_id) == (visible, (), None)
    (hidden,) = (segment for segment in reply.segments if isinstance(segment, Hidden))
    assert "secret" in hidden.text
    assert hidden.is_reasoning == (example.row.role is Role.REASONING)
    assert example.name in reply.markup
    assert core.scan(text) == core.scan(text.encode()) == []
    check_stream_equals_parse(core, list(text), Policy(), forgetful=True)


@each(*HIDING)
def test_a_row_that_is_cut_off_still_hides(core, example):
    text, _ = hiding_message(example)
    for end in range(
        text.index("secret"), text.index("\nAfter.") - len(example.closer) * example.row.json
    ):
        for reply in (core.parse(text[:end]), core.parse(text[:end], partial=True)):
            assert (reply.text.split(), reply.media) == (["Before."], ()), text[:end]


@each(*Role)
def test_an_opener_that_is_cut_off_goes_once_it_is_sure(core, example):
    pattern = pattern_of(example.template)
    sure = pattern.index(Point.SURE) if Point.SURE in pattern else len(pattern)
    cut = example_of(pattern[:sure])
    goes = sure < len(pattern) and example.row.counts not in (
        Counts.AFTER_REASONING,
        Counts.NOWHERE,
    )
    text = core.parse(f"Before.\n\n{cut}").text
    assert text.split() == ["Before."] if goes else text.startswith("Before.")


@each(Role.WRAPPER)
def test_a_wrapper_leaves_its_content(core, example):
    text = example.around(INSIDE)
    reply = core.parse(text)
    assert (reply.text.split(), reply.reply_to_id) == (["secret", "more."], "7")
    assert [item.source for item in reply.media] == [URL]
    check_stream_equals_parse(core, list(text), Policy())


@each(Role.MARK)
def test_a_mark_goes(core, example):
    text = f"Before.{example.opener} After."
    pattern = pattern_of(example.template)
    start, end = (pattern.index(p) if p in pattern else None for p in (Point.KEEP, Point.KEPT))
    stays = example_of(pattern[start:end]) if start else ""
    if Point.END in pattern:
        stays = example_of(pattern[pattern.index(Point.END) :])
    if example.row.counts is Counts.NOWHERE:
        stays = example.opener
    # What has to follow a mark may be a mark too.
    if stays == "<|channel|>":
        text, stays = text.replace(" After.", "final<|message|>After."), ""
    assert "".join(core.parse(text).text.split()) == f"Before.{stays.strip()}After."
    check_stream_equals_parse(core, list(text), Policy())


@each(*Role)
def test_a_row_in_code_is_text(core, example):
    written = example.opener + "x" + example.closer
    texts = [f"~~~\n{written}\n~~~"] + [f"Write ``{written} ``."] * ("\n" not in written)
    for text in texts:
        assert core.parse(text).text == text
        check_stream_equals_parse(core, list(text), Policy())


@each(*Role)
def test_neutralize_disarms_a_row(example):
    written = example.around(INSIDE)
    for cut in (0, len(example.opener) // 2):
        quoted = richscan.neutralize(written[:cut]) + richscan.neutralize(written[cut:])
        reply = richscan.parse(f"{quoted}\n\n[[reply_to:next]]")
        assert (reply.markup, reply.media, reply.reply_to_id) == ((), (), "next")
        assert "secret" in reply.text


@each(*HIDING)
def test_turns_lint_and_normalize_follow_a_row(example):
    text, visible = hiding_message(example)
    turn, cut = richscan.Turn(), text.index("secret")
    replies = [turn.block(text[:cut]), turn.block(text[cut:]), turn.final(text)]
    assert not any(reply.media or "secret" in reply.text for reply in replies)
    findings = richscan.lint(text.replace("more.", "**MEDIA:/a.png**."))
    assert [finding.reason for finding in findings] == ["leaked_call"] * bool(example.row.calls)
    assert words_of(richscan.normalize_message({"role": "assistant", "content": text})) == visible


@pytest.mark.parametrize("escaped", [False, True])
def test_archives_follow_every_row(tmp_path, escaped):
    cases = [hiding_message(example) for example in examples() if hides(example)]
    lines = (
        json.dumps({"role": "assistant", "content": t}, ensure_ascii=escaped) for t, _ in cases
    )
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines), encoding="utf-8")
    assert list(richscan.scan_archive(path)) == []
    visible = [words for _, words in cases]
    assert [row.text.split() for row in richscan.read_replies(path)] == visible
    list(richscan.normalize_archive(path, tmp_path / "out"))
    copied = (tmp_path / "out" / "a.jsonl").read_text(encoding="utf-8").splitlines()
    assert [words_of(json.loads(line)) for line in copied] == visible


def test_a_family_can_be_left_out(core):
    dialect = Dialect.named("auto", families=FAMILIES.keys() - {"mistral"})
    assert core.parse("[THINK]a[/THINK]b", Policy(dialect=dialect)).text == "[THINK]a[/THINK]b"
    with pytest.raises(ValueError, match="unknown family 'mistal'; choose among"):
        Dialect(families=["mistal"])


@pytest.mark.parametrize("pair", [("⟪plan⟫", "⟪/plan⟫"), ("@@call", "@@end"), ("🤔{x}", "«end»")])
@pytest.mark.parametrize("field", ["reasoning", "hidden", "wrappers"])
def test_a_caller_gives_a_pair(core, field, pair):
    policy, text = Policy(dialect=Dialect(**{field: [pair]})), INSIDE.join(pair) + "Hi"
    for data in (text, text.encode()):
        reply = core.parse(data, policy)
        assert ("secret" in reply.text, "secret" in reply.reasoning, bool(reply.media)) == (
            field == "wrappers", field == "reasoning", field == "wrappers"
        )  # fmt: skip
        assert reply.text.endswith("Hi")
        assert not any(delimiter in reply.text for delimiter in pair)
        check_stream_equals_parse(core, [data[n : n + 1] for n in range(len(data))], policy)
    assert "secret" in core.parse(richscan.neutralize(text, policy), policy).text


@pytest.mark.parametrize("pair", [("a",), ("@@", "@@"), ("@", "@@"), ("`a", "b`"), ("a\nb", "cd")])
def test_a_bad_pair_is_named(pair):
    with pytest.raises(ValueError, match=r"hidden: .* is no (pair|delimiter)"):
        Dialect(hidden=[pair])


def test_the_largest_dialect_fits(core):
    pairs = [(f"@a{number}@", f"@b{number}@") for number in range(64)]
    dialect = Dialect(hidden=pairs, special_tokens=True, families=FAMILIES)
    assert len(markup_of(dialect).rules) > 128
    text = "".join(f"{opener}x{closer}" for opener, closer in pairs) + "<|eos|>Hi"
    assert core.parse(text, Policy(dialect=dialect)).text == "Hi"


@pytest.mark.parametrize(
    "written", ["</acme_thinking>", "[/PLAN]", "◁plan▷", "<|plan>", "<<<BEGIN_NOTES>>>", "\ue203"]
)
def test_lint_reports_what_no_row_took(written):
    (finding,) = richscan.lint(f"Hé. {written} there")
    assert (finding.reason, finding.start, finding.end) == ("unknown_markup", 4, 4 + len(written))
    assert richscan.lint(f"`{written}`, </div>, and the </think> tag") == []


def test_the_manual_lists_every_family():
    page = (Path(__file__).parents[2] / "docs" / "dialects.md").read_text(encoding="utf-8")
    table = page.partition("## Families")[2].partition("\n## ")[0]
    listed = dict(re.findall(r"^\| `([\w-]+)` \|[^|]*\| (.*) \|$", table, re.MULTILINE))
    assert list(listed) == list(FAMILIES)
    for family, cell in listed.items():
        spelled = {e.opener for e in examples() if e.row in FAMILIES[family]}
        rows = [row for row in FAMILIES[family] if row.role is Role.REASONING]
        spelled |= {example_of(pattern_of(closer)) for row in rows for closer in row.closers}
        for shown in re.findall("`([^`]+)`", cell.replace("\\|", "|")):
            fits = any(opener.startswith(shown.rstrip("…")) for opener in spelled)
            assert fits or richscan.parse(shown).markup == (family,), shown
