"""Progress, on standard error."""

import sys
import time

DETAIL_SECONDS = 10

_start = time.monotonic()
_last_line = [_start]


def step(text: str) -> None:
    _last_line[0] = time.monotonic()
    minutes, seconds = divmod(int(_last_line[0] - _start), 60)
    print(f"[{minutes:2}:{seconds:02}] {text}", file=sys.stderr, flush=True)


def detail(text: str) -> None:
    """Shown only if nothing has been for a while."""
    if time.monotonic() - _last_line[0] > DETAIL_SECONDS:
        step(f"  {text}")
