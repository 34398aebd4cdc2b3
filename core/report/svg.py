"""Small SVG charts that stand alone as files and sit inline in the page."""

import re
from collections.abc import Sequence
from html import escape

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from foldwise.report.axis import Axis, linear_axis
from foldwise.report.wording import alike, shortened

# Told apart with the common kinds of colour blindness too.
COLOURS = ("#1f6f8b", "#d9822b", "#7a5fa8", "#4a9b6e", "#c2526b", "#8a7a3d", "#5aa9d6", "#55606b")
ACCENT, CONTRAST = COLOURS[:2]
MUTED, _INK, _GRID = "#8b949e", "#4b5560", "#e9ecef"

_WIDTH, WIDE = 320, 420
_ASPECT = 0.6
_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 12, 26, 40
_LINE = 17
_LETTER = 6.2  # the mean width of one, in pixels
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _tag(name: str, content: str = "", /, **attributes: object) -> str:
    """`content` is markup: users' text reaches it only through `_text`."""
    pairs = (
        f' {key.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
    )
    return f"<{name}{''.join(pairs)}" + (f">{content}</{name}>" if content else "/>")


def _text(text: str, x: float, y: float, anchor: str = "start", length: int = 60) -> str:
    text = _NOT_XML.sub(" ", text)
    whole = _tag("title", escape(text)) if len(text) > length else ""
    return _tag("text", whole + escape(shortened(text, length)), x=x, y=y, text_anchor=anchor)


def _document(parts: Sequence[str], width: int, height: int) -> Markup:
    font = {"font_family": "system-ui, Helvetica, Arial, sans-serif", "font_size": 11.5}
    box = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}"}
    return Markup(_tag("svg", "".join(parts), fill=_INK, role="img", **box, **font))


class Plot:
    """Marks on two axes. A named mark gets a place in the legend."""

    def __init__(self, x: Axis, y: Axis, width: int = _WIDTH) -> None:
        self.x, self.y, self.width = x, y, width
        self.floor = round(width * _ASPECT)
        self._marks: list[str] = []
        self._legend: dict[str, str] = {}

    def _across(self, values: ArrayLike) -> np.ndarray:
        return _LEFT + self.x.share(values) * (self.width - _LEFT - _RIGHT)

    def _down(self, values: ArrayLike) -> np.ndarray:
        return (1 - self.y.share(values)) * self.floor

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        pairs = np.column_stack([self._across(x), self._down(y)])
        return [f"{a:.1f},{b:.1f}" for a, b in pairs[np.isfinite(pairs).all(axis=1)].tolist()]

    def _stroke(self, path: str, colour: str, name: str, **style: object) -> None:
        ends = {"stroke_linecap": "round", "stroke_linejoin": "round"}
        self._marks.append(_tag("path", d=path, fill="none", stroke=colour, **ends, **style))
        if name:
            self._legend[name] = colour

    def line(self, x: ArrayLike, y: ArrayLike, colour: str = ACCENT, name: str = "") -> None:
        if points := self._points(x, y):
            self._stroke("M" + " ".join(points), colour, name, stroke_width=2)

    def guide(self, x: ArrayLike, y: ArrayLike) -> None:
        self._stroke("M" + " ".join(self._points(x, y)), MUTED, "", stroke_dasharray="3 4")

    def upright(self, x: float) -> None:
        self.guide([x, x], [self.y.low, self.y.high])

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: str = ACCENT, name: str = "", size: float = 5
    ) -> None:
        points = self._points(x, y)
        path = "".join(f"M{point}h0" for point in points)
        opacity = 1 if len(points) < 30 else 0.6
        self._stroke(path, colour, name, stroke_width=size, stroke_opacity=opacity)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = ACCENT) -> None:
        outline = " ".join(self._points(x, low) + self._points(x, high)[::-1])
        self._marks.append(_tag("polygon", points=outline, fill=colour, fill_opacity=0.13))

    def boxes(self, x: ArrayLike, y: ArrayLike, colour: str, opacity: float) -> None:
        """`x` and `y` hold the two ends of each box, a box to a row."""
        ends = np.column_stack([self._across(x), self._down(y)]).tolist()
        path = "".join(f"M{a:.1f},{c:.1f}H{b:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in ends)
        self._marks.append(_tag("path", d=path, fill=colour, fill_opacity=opacity))

    def svg(self) -> Markup:
        key, bottom = self._key(self.floor + _BOTTOM + 2)
        parts = "".join(self._axes() + self._marks + key)
        body = _tag("g", parts, transform=f"translate(0 {_TOP})")
        return _document([_text(self.y.label, 0, 12, length=48), body], self.width, _TOP + bottom)

    def _axes(self) -> list[str]:
        floor, right, parts = self.floor, self.width - _RIGHT, []
        for place, text in self.y.ticks:
            y = float(self._down(place))
            parts.append(_tag("path", d=f"M{_LEFT},{y:.1f}H{right}", stroke=_GRID))
            parts.append(_text(text, _LEFT - 6, y + 4, "end"))
        parts += [
            _text(text, float(self._across(place)), floor + 16, "middle")
            for place, text in self.x.ticks
        ]
        label = _text(self.x.label, (_LEFT + right) / 2, floor + _BOTTOM - 5, "middle", 46)
        return [*parts, label]

    def _key(self, y: int) -> tuple[list[str], int]:
        parts, x = [], 0.0
        for name, colour in self._legend.items():
            width = 28 + _LETTER * min(len(name), 21)
            if x + width > self.width + 14:
                x, y = 0.0, y + _LINE
            parts.append(_tag("circle", cx=x + 4, cy=y + 8, r=4, fill=colour))
            parts.append(_text(name, x + 12, y + 12, length=21))
            x += width
        return parts, y + _LINE if parts else y


def bars(
    labels: Sequence[str],
    values: ArrayLike,
    low: ArrayLike = (),
    high: ArrayLike = (),
    width: int = _WIDTH,
) -> Markup:
    """Horizontal bars from zero, with whiskers where `low` and `high` are given."""
    axis = linear_axis("", values, low, high, [0], margin=0)
    letters = min(max(map(len, labels)), width // 17)
    left = 14 + _LETTER * letters
    zero, ends, lows, highs = (
        left + axis.share(part) * (width - left - 58) for part in (0, values, low, high)
    )
    parts = []
    for i, (label, text, end) in enumerate(zip(labels, alike(values), ends, strict=True)):
        y = 25 * i + 13
        parts.append(_text(label, left - 8, y + 4, "end", letters))
        parts.append(_tag("path", d=f"M{zero:.1f},{y}H{end:.1f}", stroke=ACCENT, stroke_width=13))
        if len(lows) and np.isfinite(lows[i]):
            parts.append(_tag("path", d=f"M{lows[i]:.1f},{y}H{highs[i]:.1f}", stroke="#9cc3d1"))
        parts.append(_text(text, width, y + 4, "end"))
    return _document(parts, width, 25 * len(labels) + 2)


def whisker(axis: Axis, value: float, low: float, high: float, mark: float, colour: str) -> Markup:
    """One estimate with its interval, beside a line at `mark`: a table cell of a forest plot."""
    at, start, end, line = 4 + 112 * axis.share([value, low, high, mark]).clip(0, 1)
    parts = [_tag("path", d=f"M{line:.1f},0V18", stroke="#ced4da")]
    if np.isfinite(start + end):
        parts.append(_tag("path", d=f"M{start:.1f},9H{end:.1f}", stroke=colour, stroke_width=1.5))
    if np.isfinite(at):
        parts.append(_tag("circle", cx=at, cy=9, r=3, fill=colour))
    return _document(parts, 120, 18)
