"""Draw a saved run's speed ratios: `python -m bench.chart RUN.json [CHART.svg]`."""

import argparse
import json
import math
from html import escape
from pathlib import Path

from bench.report import Target, number, targets

_WIDTH, _ROW, _TOP = 800, 40, 64
_PLOT_LEFT, _PLOT_WIDTH = 310, 420
# Mid-tones, which read on white and on black without knowing the page's theme.
_TEXT, _MET, _MISSED = "#77808b", "#2f81f7", "#d9730d"


def draw(ratios: list[Target], machine: str) -> str:
    """A bar from 1× to each ratio on a logarithmic axis, with a tick at its "must reach"."""
    values = [1, *(target.value for target in ratios), *(target.must for target in ratios)]
    low, high = min(values) / 1.3, max(values) * 1.1
    bottom = _TOP + _ROW * len(ratios)

    def x(ratio: float) -> float:
        return round(_PLOT_LEFT + _PLOT_WIDTH * math.log(ratio / low, high / low), 1)

    shapes = [
        _text(8, 22, "How many times as fast as the peer", 'font-size="17" font-weight="600"'),
        _text(8, 42, f"{machine}. Logarithmic scale; a tick marks the target.", 'font-size="12"'),
    ]
    for grid in (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000):
        if low <= grid <= high:
            shapes.append(_line(x(grid), _TOP, bottom, f'opacity="{1 if grid == 1 else 0.25}"'))
            shapes.append(_text(x(grid), bottom + 18, f"{grid}×", 'text-anchor="middle"'))
    for row, target in enumerate(ratios):
        y = _TOP + _ROW * row + _ROW // 2
        left, right = sorted((x(1), x(target.value)))
        colour = _MISSED if target.verdict == "MISSED" else _MET
        figure = f"{number(target.value)}×"
        shapes += [
            _text(8, y - 2, target.label, 'font-weight="600"'),
            _text(8, y + 13, f"against {target.against}", 'font-size="12"'),
            f'<path d="M{left} {y}H{right}" stroke="{colour}" stroke-width="18"/>',
            _line(x(target.must), y - 14, y + 14, 'stroke-width="3"'),
            _text(
                max(right, x(target.must)) + 8, y + 5, figure, f'font-weight="600" fill="{colour}"'
            ),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 28}" '
        f'width="{_WIDTH}" font-family="sans-serif" font-size="14" fill="{_TEXT}">\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _as_speed(target: Target) -> Target:
    """Some targets bound the share of the peer's time. Half its time is twice its speed."""
    if not target.at_most:
        return target
    return Target(target.label, target.against, 1 / target.value, 1 / target.must, 1 / target.goal)


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>'


def _line(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x} {top}V{bottom}" stroke="{_TEXT}" {style}/>'


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a file written by --benchmark-json")
    default = Path(__file__).parent.parent / "docs" / "performance.svg"
    parser.add_argument("chart", type=Path, nargs="?", default=default)
    options = parser.parse_args(arguments)

    run = json.loads(options.run.read_bytes())
    notes = [entry["extra_info"] for entry in run["benchmarks"]]
    ratios = [_as_speed(target) for target in targets(notes) if target.goal and target.value]
    if not ratios or any(note["quick"] for note in notes):
        parser.error("the run has no measured ratios to peers: it was quick, or had no peers")
    machine = run["machine_info"]
    caption = (
        f"{machine['cpu'].get('brand_raw', machine['machine'])}, Python {machine['python_version']}"
    )
    options.chart.write_text(draw(ratios, caption), encoding="utf-8")


if __name__ == "__main__":
    main()
