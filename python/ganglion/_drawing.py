"""A project as an SVG picture, in which each node stands below those that it reads."""

from __future__ import annotations

from collections import Counter
from html import escape

from ._core import NodeOutline

_CHARACTER, _HEIGHT, _GAP, _LANE, _MARGIN = 7.5, 40, 36, 10, 16
_LONGEST_LABEL = 40
_WIRE = "#7a8494"


def _label(text: str) -> str:
    """XML has no place for control characters, escaped or not."""
    text = "".join(character if character.isprintable() else "\ufffd" for character in text)
    return text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]


def _rows_of_nodes(sources: dict[str, list[str]]) -> dict[str, int]:
    """The longest path to each node, without the wires that close a cycle."""
    rows: dict[str, int] = {}
    seen = set()
    for start in sources:
        path = [start]
        while path:
            node = path[-1]
            seen.add(node)
            if unseen := [source for source in sources[node] if source not in seen]:
                path.append(unseen[0])
            else:
                rows.setdefault(path.pop(), 1 + max((rows.get(source, -1) for source in sources[node]), default=-1))
    return rows


def svg_of(nodes: list[NodeOutline]) -> str:
    known = {node.address for node in nodes}
    wires = [(block, block.partition(".")[0], node.address) for node in nodes for block in node.inputs]
    wires = [wire for wire in wires if wire[1] in known]
    sources: dict[str, list[str]] = {node.address: [] for node in nodes}
    for _, source, target in wires:
        sources[target].append(source)
    rows = _rows_of_nodes(sources)
    box = _CHARACTER * max((len(_label(text)) for node in nodes for text in (node.address, node.type)), default=0) + 20
    counts = Counter(rows.values())
    widest = max(counts.values(), default=0)
    taken: Counter[int] = Counter()
    corners: dict[str, tuple[float, float]] = {}
    for node in nodes:
        row = rows[node.address]
        column = taken[row] + (widest - counts[row]) / 2
        corners[node.address] = _MARGIN + column * (box + _GAP), _MARGIN + row * (_HEIGHT + _GAP)
        taken[row] += 1

    shapes = []
    right = _MARGIN + widest * (box + _GAP) - _GAP
    lanes: dict[str, int] = {}
    for block, source, target in dict.fromkeys(wires):
        (x, y), (to_x, to_y) = corners[source], corners[target]
        x, y, to_x = x + box / 2, y + _HEIGHT, to_x + box / 2
        if rows[target] == rows[source] + 1:
            line = f"M{x},{y} C{x},{to_y} {to_x},{y} {to_x},{to_y - 5}"
        else:
            # It keeps to the gaps and to a lane at the side, since behind a node it would seem to start there.
            lane = lanes.setdefault(source, len(lanes))
            shift = 2 * (lane % 3)
            x, to_x = x + box / 4, to_x + box / 4 + 4 * shift
            line = f"M{x},{y} v{4 + shift} H{right + _LANE * (lane + 1)} V{to_y - 8 - shift} H{to_x} V{to_y - 5}"
        shapes.append(
            f'<g><title>{escape(_label(block))}</title><path d="{line}" fill="none" stroke="{_WIRE}"/>'
            f'<path d="M{to_x},{to_y} l-4,-7 h8 z" fill="{_WIRE}"/></g>'
        )
    for node in nodes:
        x, y = corners[node.address]
        shapes.append(
            f'<rect x="{x}" y="{y}" width="{box}" height="{_HEIGHT}" rx="6" fill="#eef2f8" stroke="{_WIRE}"/>'
            f'<text x="{x + box / 2}" y="{y + 17}" fill="#16202e">{escape(_label(node.address))}</text>'
            f'<text x="{x + box / 2}" y="{y + 32}" fill="#55606f">{escape(_label(node.type))}</text>'
        )
    width, height = (
        max(right, 0) + _LANE * len(lanes) + _MARGIN,
        max(len(counts) * (_HEIGHT + _GAP) - _GAP, 0) + 2 * _MARGIN,
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="monospace" font-size="12" text-anchor="middle">{"".join(shapes)}</svg>'
    )
