# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Draws the figures that have a label as bars, each beside its peer's 1."""

from .figures import mean_ratio
from .report import Rows, number

WIDTH, LEFT, TOP, STEP, BAR = 720, 290, 56, 28, 18


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def draw(rows: Rows) -> str:
    bars = [
        (figure.label, mean_ratio(row))
        for (group, figure), row in rows.items()
        if group == "corpus" and figure.label
    ]
    unit = (WIDTH - LEFT - 60) / max(1, *(ratio for _, ratio in bars))
    bottom = TOP + STEP * len(bars)
    title = "Cruller's cost as a share of its peer's: shorter is better"

    shapes = [
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        text(16, 26, title, 'font-weight="bold"'),
        text(LEFT + unit, TOP - 8, "peer = 1", 'text-anchor="end" fill="#57606a"'),
    ]
    for index, (label, ratio) in enumerate(bars):
        y = TOP + STEP * index
        bar = f'<rect x="{LEFT}" y="{y}" height="{BAR}"'
        shapes += [
            text(LEFT - 10, y + 14, label, 'text-anchor="end"'),
            f'{bar} width="{unit:.0f}" fill="#e4e8ec"/>',
            f'{bar} width="{unit * ratio:.0f}" fill="#0969da"/>',
            text(LEFT + unit * ratio + 6, y + 14, number(ratio)),
        ]
    note = "Geometric means over real clients' kernels. Cycles come from the simulator."
    shapes.append(text(16, bottom + 14, note, 'font-size="12" fill="#57606a"'))

    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{bottom + 28}" font-family="sans-serif" font-size="13" '
        'fill="#1f2328">\n' + "\n".join(shapes) + "\n</svg>\n"
    )
