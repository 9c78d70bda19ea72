"""Numbers in words, the same on the page and on the command line."""

import math

NOT_CONVERGED = "Not converged: the chains do not yet agree well enough, so these results may be wrong."
UNKNOWN = "–"


def percent(share: float, decimals: int = 0) -> str:
    """Never rounds to none or all what is not: `<1%`, `>99%`."""
    if math.isnan(share):
        return UNKNOWN
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:g}%"
    if 100 - step / 2 <= 100 * share < 100 - 1e-9:
        return f">{100 - step:g}%"
    return f"{100 * share:z.{decimals}f}%".replace("-", "−")


def estimated_chance(share: float) -> str:
    """A chance that no draw speaks against, or for, is still no certainty."""
    return percent(min(max(share, 0.001), 0.999))


def rate(share: float) -> str:
    """A rate that the user chose, with all its digits: `2.5%`."""
    return f"{100 * share:g}%"


def share_with_interval(value: float, low: float, high: float) -> str:
    if math.isnan(value):
        return UNKNOWN
    return f"{percent(value)} ({percent(low).rstrip('%')} to {percent(high).rstrip('%')})"


def share_range(low: float, high: float, decimals: int = 0) -> str:
    """An interval in per cent, short enough for a table's cell: `50–76`, `98 to >99`."""
    first, last = (percent(share, decimals).rstrip("%") for share in (low, high))
    return f"{first}{'–' if last[0].isdigit() else ' to '}{last}"


def figure(value: float, digits: int = 3) -> str:
    """A number to a few significant digits, written out unless it is tiny or huge."""
    if not math.isfinite(value):
        return UNKNOWN if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value and not 1e-3 <= abs(value) < 1e7:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    size = math.floor(math.log10(abs(float(f"{value:.{digits}g}")))) if value else digits
    return f"{value:z,.{max(0, digits - 1 - size)}f}".replace("-", "−")


def signed(value: float, decimals: int = 0) -> str:
    if math.isnan(value):
        return UNKNOWN
    return f"{value:+.{decimals}f}".replace("-", "−") if round(value, decimals) else f"{0:.{decimals}f}"


def duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{round(seconds / 60)} min"


def within_years(years: float) -> str:
    return "within a year" if years == 1 else f"within {years:g} years"
