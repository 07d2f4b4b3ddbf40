"""The speed-ups as an SVG bar chart. It has a background of its own, light or dark as the reader
prefers, so it can be read on any page."""

import math
from html import escape

from measuring import Peer, Row
from report import duration, times

WIDTH, MARGIN = 900, 16
PEER_X, PLOT_LEFT, PLOT_RIGHT = 282, 576, 836
TOP, LINE, GROUP_GAP, BAR = 94, 20, 9, 12
TICKS = (0.1, 1, 10, 100)

STYLE = """
  text { font: 12px system-ui, sans-serif; fill: #1f2328 }
  .title { font-size: 15px; font-weight: 600 }
  .page { fill: #ffffff } .quiet { fill: #59636e } .grid { stroke: #d1d9e0 }
  .faster { fill: #54aeff } .slower { fill: #e16f24 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc }
    .page { fill: #0d1117 } .quiet { fill: #9198a1 } .grid { stroke: #3d444d }
    .faster { fill: #1f6feb } .slower { fill: #db6d28 }
  }
"""


def _x(ratio: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(PLOT_LEFT + min(max(share, 0), 1) * (PLOT_RIGHT - PLOT_LEFT), 1)


def _text(x: float, y: float, text: str, kind: str = "", anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(text)}</text>'


def _grid_line(x: float, top: float, bottom: float) -> str:
    return f'<line x1="{x}" x2="{x}" y1="{top}" y2="{bottom}" class="grid"/>'


def _bar(y: int, row: Row, peer: Peer) -> list[str]:
    ratio = row.speed_up(peer)
    left, right = sorted((_x(1), _x(ratio)))
    return [_text(PEER_X, y + 4, peer.name, "quiet"),
            _text(PLOT_LEFT - 24, y + 4, duration(peer.seconds), "quiet", "end"),
            f'<rect x="{left}" y="{y - BAR // 2}" width="{right - left:.1f}" height="{BAR}"'
            f' class="{"faster" if ratio >= 1 else "slower"}"/>',
            _text(WIDTH - MARGIN, y + 4, times(ratio), anchor="end")]


def render(rows: list[Row]) -> str:
    bars, y, group = [], TOP - GROUP_GAP, ""
    for row in rows:
        subject = row.work.split(",")[0]
        if subject != group:
            y, group = y + GROUP_GAP, subject
        bars.append(_text(MARGIN, y + 4, row.work))
        for peer in row.peers:
            bars += _bar(y, row, peer)
            y += LINE
    title = "How many times faster agents is than each peer"
    head = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 4}"'
            f' width="{WIDTH}" role="img">', f"<title>{title}</title>", f"<style>{STYLE}</style>",
            '<rect width="100%" height="100%" rx="6" class="page"/>',
            _text(MARGIN, 28, title, "title"),
            _text(MARGIN, 48, "The scale is logarithmic. A bar to the left means that the peer"
                  " wins.", "quiet"),
            _text(PEER_X, TOP - 17, "Peer"), _text(PLOT_LEFT - 24, TOP - 17, "Its time", "", "end")]
    for tick in TICKS:
        head += [_grid_line(_x(tick), TOP - 12, y - 8),
                 _text(_x(tick), TOP - 17, f"{tick:g}×", "quiet", "middle")]
    return "\n".join([*head, *bars, "</svg>\n"])
