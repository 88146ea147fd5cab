"""The targets that compare with a peer, as bars in SVG.

It has no background, and every colour is a middle tone that stands out from both white and black.
"""

import math
from html import escape

from .figures import times
from .targets import TARGETS

INK, MET, MISSED = "#757d87", "#2f81f7", "#d9701a"
WIDTH, LEFT, RIGHT, TOP, PITCH = 820, 390, 800, 62, 26


def text(x, y, words, anchor="start", more=""):
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def mark(x, middle):
    return f'<path d="M{x:.1f} {middle - 11}v22" stroke="{INK}" stroke-width="3"/>'


def bar(start, end, middle, colour):
    left, width = min(start, end), max(abs(end - start), 2)
    return f'<rect x="{left:.1f}" y="{middle - 7}" width="{width:.1f}" height="14" rx="2" fill="{colour}"/>'


def chart(rows):
    judged = [(target, *target.judge(rows)) for target in TARGETS]
    bars = [(target, found.ratio, verdict == "met") for target, found, verdict in judged if found and found.ratio]
    values = [1, 2, *(value for target, ratio, _ in bars for value in (ratio, target.goal))]
    low, high = math.floor(math.log2(min(values))), math.ceil(math.log2(max(values)))

    def x_of(ratio):
        return LEFT + (math.log2(ratio) - low) / (high - low) * (RIGHT - LEFT)

    bottom = TOP + PITCH * len(bars)
    parts = [text(8, 22, "Times as fast as the best peer", more=' font-size="17" font-weight="bold"')]
    parts += [bar(LEFT, LEFT + 14, 17, MET), text(LEFT + 20, 22, "met")]
    parts += [bar(LEFT + 70, LEFT + 84, 17, MISSED), text(LEFT + 90, 22, "missed")]
    parts += [mark(LEFT + 168, 17), text(LEFT + 178, 22, "target")]
    for power in range(low, high + 1):
        x, opacity = x_of(2**power), 0.25 if power else 0.9
        parts.append(f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="{INK}" stroke-opacity="{opacity}"/>')
        parts.append(text(x, TOP - 8, f"{2**power:g}x", "middle"))
    for number, (target, ratio, met) in enumerate(bars):
        middle, colour = TOP + PITCH * number + PITCH // 2, MET if met else MISSED
        parts += [text(8, middle + 5, target.title), bar(x_of(1), x_of(ratio), middle, colour)]
        parts.append(text(LEFT - 16, middle + 5, times(ratio), "end", f' font-weight="bold" fill="{colour}"'))
        parts.append(mark(x_of(target.goal), middle))
    size = f'width="{WIDTH}" height="{bottom + 8}" viewBox="0 0 {WIDTH} {bottom + 8}"'
    style = f'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"])
