"""The closing table and the chart say what was measured."""

import json
from xml.etree import ElementTree

import pytest

from bench import chart, report
from bench.report import Target


def notes(*targets, quick=False):
    return [{"quick": quick, "cells": [], "targets": [target._asdict()]} for target in targets]


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        (Target("parse", "peer", 14.9, 15, 40), "MISSED"),
        (Target("parse", "peer", 15, 15, 40), "reached"),
        (Target("parse", "peer", 41, 15, 40), "goal"),
        (Target("parse", "peer", None, 15, 40), "peer absent"),
        (Target("growth", "", 16, 15, at_most=True), "MISSED"),
        (Target("growth", "", 10, 15, at_most=True), "reached"),
    ],
)
def test_verdict(target, verdict):
    *_, row = report.closing_lines(notes(target))
    assert row.split("|")[-2].strip() == verdict


def test_the_worst_case_stands_for_all():
    cases = [Target("growth", str(value), value, 15, at_most=True) for value in (9, 30, 11)]
    assert report.targets(notes(*cases)) == [cases[1]]


@pytest.mark.parametrize("was_quick", [False, True])
def test_chart_of_a_saved_run(tmp_path, was_quick):
    quarter_of_the_time = Target("event", "peer", 0.25, 0.4, 0.1, at_most=True)
    saved = notes(Target("a < b", "peer", 23.4, 15, 40), quarter_of_the_time, quick=was_quick)
    machine = {"cpu": {}, "machine": "x86_64", "python_version": "3.11"}
    run, picture = tmp_path / "run.json", tmp_path / "chart.svg"
    benchmarks = [{"extra_info": note} for note in saved]
    run.write_text(json.dumps({"machine_info": machine, "benchmarks": benchmarks}))
    if was_quick:
        with pytest.raises(SystemExit):
            chart.main([str(run), str(picture)])
        assert not picture.exists()
    else:
        chart.main([str(run), str(picture)])
        assert {"a < b", "23.4×", "4×"} <= set(ElementTree.parse(picture).getroot().itertext())
