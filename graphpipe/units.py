"""Numbers in a few characters."""


def counted(count: int, noun: str) -> str:
    """`1 word`, `2,000 words`. The noun's plural must end in a plain s."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_count(count: float) -> str:
    return f"{count / 1e6:,.1f}M" if count >= 1e6 else f"{count:,.0f}"


def short_size(size: float) -> str:
    for unit, name in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size:.0f} B"


def short_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.0f} ms"


def shown_rate(percent: float | None, digits: int = 1) -> str:
    return "n/a" if percent is None else f"{percent:.{digits}f}%"
