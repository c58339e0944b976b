#!/usr/bin/env python3
"""The benchmark behind `./dev bench`."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))

import chart
import report
from options import parse_options
from results import Results
from session import Session
from toolbox import script_main


def main() -> None:
    options = parse_options()
    if options.saved:
        results = Results.load(options.saved)
    else:
        with tempfile.TemporaryDirectory(prefix="troupe-bench-") as scratch:
            results = Session(options, options.keep or Path(scratch)).run()
    print(report.as_json(results) if options.json else report.as_text(results))
    if options.save:
        options.save.write_text(report.as_json(results))
    if options.chart:
        options.chart.write_text(chart.as_svg(results))


if __name__ == "__main__":
    script_main(main)
