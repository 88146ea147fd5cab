"""Figures as text."""

import math


def figure(value, unit=""):
    """Three significant digits, or all before the point."""
    decimals = 0 if value >= 99.95 else 1 if value >= 9.995 else 2 if value >= 0.9995 else 3
    return f"{value:,.{decimals}f} {unit}".strip()


def toward(value, decimals, up=False):
    """Rounded to the worse side, so that a near miss never reads as its target."""
    scaled = round(value * 10**decimals, 6)
    return f"{(math.ceil if up else math.floor)(scaled) / 10**decimals:.{decimals}f}"


def times(value, up=False):
    return toward(value, 1 if value >= 10 else 2, up) + "x"


def percent(share, up=False):
    return toward(100 * share, 1, up) + "%"
