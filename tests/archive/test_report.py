"""What the report's page tells an owner, and what it keeps to itself."""

import re
from datetime import date, timedelta
from html import unescape

import pytest
from archive_samples import call, event, jsonl, result, said, write
from pages import Page

import richscan
from richscan._archive.tools.report_causes import LONGEST_CAUSE, cause_of


def reply(number, day, text="Hello.", model="a"):
    return event(text, id=f"r{number}", model=model) | {"timestamp": f"{day}T10:00:00.000Z"}


def send(number, time, error=None, **arguments):
    details = {"status": "error", "error": error} if error else {"ok": True}
    return [
        call(f"c{number}", f"m{number}", **arguments) | {"timestamp": f"{time}:00.000Z"},
        result(f"c{number}", details) | {"id": f"t{number}"},
    ]


@pytest.fixture
def report(tmp_path):
    """The page for these entries: by heading, its notes and its rows of cells."""

    def sections(entries, **options):
        write(tmp_path / "in" / "a.jsonl", jsonl(entries))
        richscan.report_archive(tmp_path / "in", tmp_path / "r.html", on_problem=id, **options)
        found = {}
        for part in re.split(r"<h[12]>", (tmp_path / "r.html").read_text("utf-8"))[1:]:
            notes = unescape(" ".join(re.findall(r"<p [^>]*>(.*?)</p>", part)))
            rows = [re.findall(r"<td[^>]*>([^<]+)", row) for row in part.split("<tr>")[2:]]
            title = part.partition("<")[0] if found else "top"
            found[title] = notes, [list(map(unescape, row)) for row in rows]
        return found

    return sections


@pytest.mark.parametrize(
    "error",
    [
        "Send failed. The file is larger than 50 MB.",
        "Missing scope 'files:write'",
        "OutboundDeliveryError: Call to 'sendDocument' failed! (413: Request Entity Too Large).",
        "Type image/png isn't allowed in this group/channel, and it can't be sent (I/O).",
        "PHOTO_INVALID_DIMENSIONS: 'a' and 'b' differ, e.g. by 2.5 MB. Bad token: expired",
        "文件太大，无法发送。",
    ],
)
def test_a_cause_is_kept_whole(error):
    assert cause_of(error) == error


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("Not found: /home/ann/Tax return of Bo.pdf (twice)", "Not found: [path] (twice)"),
        ("Cannot open '/home/Ann Lee/notes'. See a.log", "Cannot open '[path]'. See [name]"),
        (r"No C:\Users\ann\a.stl, or out/ann.pdf.", "No [path], or [path]."),
        ("GET https://u:pw@example.com/a?sig=1: 404", "GET [URL]: 404"),
        ("Tried 10.0.0.7:443, fe80::1 or nas.lan", "Tried [address], [address] or [name]"),
        ("ann.lee@example.com blocked @bo_bot", "[address] blocked [address]"),
        ("+1 (555) 010-4477 is not on WhatsApp", "[number] is not on WhatsApp"),
        ("Call 06 12 34 56 78 or 48120", "Call [number] or [number]"),
        ("Bad token xoxb-abc-defghi.", "Bad token [token]."),
        ("bot123456789:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw", "bot[number]:[token]"),
        ("Bearer abcDEF.ghi, api_key=Zq9fLm2", "Bearer [token], api_key=[token]"),
        ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIn0.abc expired", "[token] expired"),
        ("Not in C024BE91L with kQzXbPwRtYvNmLsD", "Not in [token] with [token]"),
        ('Could not send "see you at noon"', "Could not send [text]"),
        ('Could not send "see you at', "Could not send [text]"),
        ('Slack: {"error":"missing_scope","needed":"files:write","to":"ann"}',
         "Slack: missing_scope: files:write"),
        ("Upload failed\n    at send (/srv/a.js:1:2)\nCause: too large",
         "Upload failed Cause: too large"),
        ("", "No cause was recorded."),
    ],
)  # fmt: skip
def test_a_cause_is_masked(error, cause):
    assert cause_of(error) == cause


def test_a_cause_names_neither_its_own_file_nor_its_chat():
    error = "Tax return of Bo.pdf was not sent to family"
    assert (
        cause_of(error, "/srv/Tax return of Bo.pdf", "family") == "[name] was not sent to [address]"
    )


@pytest.mark.parametrize(
    "unit", ["word ", "/", "a.", "1 ", "'", "a/", '{"error":', "@", "Ab", "字"]
)
def test_a_long_cause_is_cut(unit):
    cause = cause_of(unit * 100_000)
    assert (len(cause) <= LONGEST_CAUSE, cause[-1]) == (True, "…")


def test_failures_have_their_time_channel_and_kind(report):
    entries = [*send(99, "2026-03-01T09:00", media="/a.png"), reply(0, "2026-03-01")]
    for n in range(22):
        entries += send(
            n, f"2026-03-04T14:{n:02}", f"Too big: /{n}.pdf", media=f"/{n}.pdf", channel="slack"
        )
    page = report(entries)
    note, rows = page["The latest files that failed or were refused"]
    assert (note, len(rows)) == ("The latest 20 of 22.", 20)
    assert rows[0] == ["2026-03-04 14:21", "slack", "PDF", "Too big: [path]"]
    assert page["Why files failed or were refused"][1] == [["Too big: [path]", "22"]]
    assert page["By day"][1] == [["2026-03-01", "1", "1"], ["2026-03-04", "22", "22"]]
    assert "refused was 2026-03-04: 22 of all 22." in page["Over time"][0]


def test_failed_text_messages_are_not_taken_for_none(report):
    entries = send(1, "2026-03-01T09:00", "Blocked", message="Hi")
    assert "A text message that failed is not on this page" in report(entries)["Files"][0]


def test_the_unknown_is_not_taken_for_none(report):
    page = report([said("MEDIA:/a.png")])
    assert "The outcome of 1 file is not known" in page["Why files failed or were refused"][0]
    assert "This is not known" in page["Replies whose hidden text reached the user"][0]


def test_the_page_says_what_it_leaves_out(report, tmp_path):
    write(tmp_path / "in" / "diary.txt", b"")
    write(tmp_path / "in" / "b.jsonl", jsonl([said("Hi")]) + b"{broken\n" + jsonl([said("Ho")]))
    entries = [
        reply(1, "2026-03-02"),
        said("MEDIA:/a.png"),
        {"odd": {"role": "a", "b": "MEDIA:/b"}},
    ]
    assert "counted, but not in the chart: 3 replies and 1 file." in report(entries)["top"][0]
    top = report(entries, since="2026-03-01")["top"][0]
    for words in (
        "Period asked for: 2026-03-01 to the end.",
        "not counted in this period: 3 replies and 1 file.",
        "in 1 input: entries that were not understood.",
        "in 1 input: lines that are not valid JSON.",
        "skipped: not named like a transcript (1).",
    ):
        assert words in top
    assert "diary" not in top


def test_models_are_in_the_order_of_their_rates(report):
    shares = {"always": (5, 5), "busy": (40, 400), "never": (0, 7)}
    shares |= {f"m{number}": (6, 12 + number) for number in range(15)}
    replies = [(m, at < bad) for m, (bad, total) in shares.items() for at in range(total)]
    entries = [
        reply(number, "2026-03-01", "<think>Hm</think>" * bad + f"Hi {number}", model)
        for number, (model, bad) in enumerate(replies)
    ]
    note, rows = report(entries)["Replies that held reasoning"]
    assert rows[:2] == [["always", "5 of 5", "100.0%"], ["m0", "6 of 12", "50.0%"]]
    assert rows[-2:] == [["busy", "40 of 400", "10.0%"], ["4 other models", "24 of 98", "24.5%"]]
    assert note == "1 other model had none, in 7 replies."


def test_a_long_period_goes_by_month_and_shows_its_gaps(report, tmp_path):
    days = [date(2024, 1, 1) + timedelta(number) for number in range(731)]
    days = [day for day in days if (day.year, day.month) != (2024, 6)] + [date(2025, 2, 3)] * 4
    page = report([reply(number, day) for number, day in enumerate(days)])
    assert page["Over time"][0] == "The busiest day was 2025-02-03, with 5 replies and 0 files."
    assert (list(page)[1], len(page["By month"][1])) == ("Over time", 23)
    columns = Page(tmp_path / "r.html").tooltips
    assert (len(columns), columns[4:6]) == (24, ["2024-05: 31", "2024-06: 0"])


def test_a_stray_date_does_not_make_hundreds_of_columns(report):
    page = report([reply(1, "1970-01-01"), reply(2, "2026-03-01")])
    assert page["By year"][1] == [["1970", "1"], ["2026", "1"]]


def test_it_takes_the_filters_of_the_other_archive_functions(report, tmp_path):
    entries, title = [reply(1, "2026-03-01", "<think>Hm</think>Hi")], "Replies that held reasoning"
    write(tmp_path / "in" / "copy.jsonl", jsonl(entries))
    assert report(entries)[title][1] == [["a", "1 of 1", "100.0%"]]
    assert report(entries, unique=False)[title][1] == [["a", "2 of 2", "100.0%"]]
    assert report(entries, dialect="protocol")[title][1] == []
