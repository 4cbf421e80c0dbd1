"""Progress bars, shown only on a terminal."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def progress_bar(label: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Gives a function that advances the bar by an amount."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from tqdm import tqdm

    # Left to itself, tqdm shows nothing on a terminal that reports no size, as some containers' do.
    columns, lines = shutil.get_terminal_size()
    with tqdm(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        leave=False,
        ncols=columns - 1,
        nrows=lines,
    ) as bar:
        yield bar.update


def with_progress(items: Iterable[Item], label: str, unit: str = "block") -> Iterator[Item]:
    with progress_bar(label, len(items) if isinstance(items, Sized) else None, unit) as advance:
        for item in items:
            yield item
            advance(1)
