"""Time against installs as an SVG, both axes logarithmic."""

import math
from collections.abc import Sequence

WIDTH, HEIGHT = 680, 360
LEFT, RIGHT, TOP, BOTTOM = 70, 560, 20, 310
COLOURS = {"plugate": "#0969da", "floor": "#6e7781", "Flux": "#bc4c00"}


class Axis:
    def __init__(self, values: Sequence[float], start: int, end: int) -> None:
        self._low, self._high = math.log10(min(values)) - 0.1, math.log10(max(values)) + 0.1
        self._start, self._end = start, end
        self.ticks = [10.0**n for n in range(math.ceil(self._low), math.floor(self._high) + 1)]

    def at(self, value: float) -> int:
        share = (math.log10(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start))


def draw(points: Sequence[tuple[str, int, float]]) -> str:
    x = Axis([count for _, count, _ in points], LEFT, RIGHT)
    y = Axis([seconds for *_, seconds in points], BOTTOM, TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13">',
        "<title>Time until every install is Ready</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        _text((LEFT + RIGHT) // 2, HEIGHT - 10, "Cold installs", "middle"),
    ]
    for tick in x.ticks:
        parts.append(f'<path d="M{x.at(tick)} {TOP}V{BOTTOM}" stroke="#d0d7de"/>')
        parts.append(_text(x.at(tick), BOTTOM + 18, f"{tick:,g}", "middle"))
    for tick in y.ticks:
        parts.append(f'<path d="M{LEFT} {y.at(tick)}H{RIGHT}" stroke="#d0d7de"/>')
        parts.append(_text(LEFT - 8, y.at(tick) + 4, f"{tick:,g} s", "end"))
    for row, (name, colour) in enumerate(COLOURS.items()):
        line = sorted((x.at(count), y.at(time)) for who, count, time in points if who == name)
        if line:
            path = " ".join(f"{left},{top}" for left, top in line)
            parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}"/>')
            parts += [f'<circle cx="{a}" cy="{b}" r="4" fill="{colour}"/>' for a, b in line]
            parts.append(_text(RIGHT + 20, TOP + 20 * (row + 1), f"● {name}", "start", colour))
    return "\n".join([*parts, "</svg>\n"])


def _text(x: int, y: int, text: str, anchor: str, colour: str = "#1f2328") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'
