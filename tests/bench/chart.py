"""Medians as an SVG bar chart: a column for each data set, a panel for each measure."""

from html import escape

from report import MEASURES, number, title
from results import Results
from toolbox import ToolError
from workload import DATA_SETS

CHARTED = ("restart_rss", "restart_cpu", "converge_cpu", "edit_p99")
COLOURS = {"troupe": "#1f6feb", "kube-rs": "#8c959f", "controller-runtime": "#8c959f"}
MARGIN, COLUMN, LABEL, BAR, ROW = 16, 420, 130, 220, 20


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def as_svg(results: Results) -> str:
    cases = [case for case in results.cases() if case.name in DATA_SETS]
    shapes, y = [], MARGIN + ROW
    for column, case in enumerate(cases):
        shapes.append(text(MARGIN + column * COLUMN, y, title(case), 'font-size="15" font-weight="bold"'))
    for measure in CHARTED:
        medians = [{name: results.median(case, measure, name) for name in COLOURS} for case in cases]
        # Columns share a scale, so that bars compare across them.
        if not (longest := max((value or 0 for panel in medians for value in panel.values()), default=0)):
            continue
        y += ROW * 3 // 2
        for column, panel in enumerate(medians):
            x = MARGIN + column * COLUMN
            shapes.append(text(x, y, f"{MEASURES[measure]} (less is better)", 'font-weight="bold"'))
            for row, (name, value) in enumerate(panel.items(), start=1):
                if value is not None:
                    base, length = y + row * ROW, BAR * value / longest
                    box = f'x="{x + LABEL}" y="{base - 12}" width="{length:.1f}" height="15"'
                    shapes += [text(x, base, name), f'<rect {box} fill="{COLOURS[name]}"/>']
                    shapes.append(text(x + LABEL + length + 6, base, number(value)))
        y += ROW * len(COLOURS)
    if len(shapes) == len(cases):
        raise ToolError("there is nothing to draw: a chart needs converge, restart or latency results")
    size = f'width="{MARGIN + COLUMN * len(cases)}" height="{y + MARGIN}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
