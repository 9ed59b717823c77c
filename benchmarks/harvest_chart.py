"""Draws harvest curves as SVG, a panel for each site and kind of seed."""

from html import escape

from wiescrapy.relevance import STRATEGIES

_PALETTE = ("#0b5cad", "#777777", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_PEERS = {"without the site": "#9ecae1", "release": "#000000", "Crawl4AI": "#8c6d31"}
_COLOURS = dict(zip(STRATEGIES, _PALETTE, strict=True)) | _PEERS
_WIDTH, _HEIGHT, _PLOT_WIDTH, _PLOT_HEIGHT, _TOP = 420, 225, 360, 160, 56


def draw(curves):
    """`curves` maps a panel's name to each strategy's rates at even steps of the budget."""
    width, height = 2 * _WIDTH, _TOP + _HEIGHT * -(-len(curves) // 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        '<text x="40" y="20" font-size="15">Harvest rate, by share of the budget spent</text>',
    ]
    drawn = {name: _COLOURS[name] for own in curves.values() for name in own}
    for index, (strategy, colour) in enumerate(drawn.items()):
        left = 20 + (width - 40) // len(drawn) * index
        parts.append(f'<path d="M{left} 38h16" stroke="{colour}" stroke-width="3"/>')
        parts.append(f'<text x="{left + 19}" y="42">{strategy}</text>')
    for index, (name, own) in enumerate(curves.items()):
        left, top = 40 + index % 2 * _WIDTH, _TOP + 30 + index // 2 * _HEIGHT
        parts += [f'<g transform="translate({left} {top})">', *_panel(name, own), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(name, curves):
    yield f'<text y="-10" font-weight="bold">{escape(name)}</text>'
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = share * _PLOT_WIDTH, (1 - share) * _PLOT_HEIGHT
        yield f'<path d="M0 {y:g}h{_PLOT_WIDTH}" stroke="#e4e4e4"/>'
        yield f'<text x="-6" y="{y + 4:g}" text-anchor="end">{share:g}</text>'
        yield f'<text x="{x:g}" y="{_PLOT_HEIGHT + 16}" text-anchor="middle">{share:.0%}</text>'
    for strategy, rates in reversed(curves.items()):
        points = " ".join(
            f"{step / len(rates) * _PLOT_WIDTH:.0f},{(1 - rate) * _PLOT_HEIGHT:.1f}"
            for step, rate in enumerate(rates, 1)
        )
        thickness = 2.8 if strategy == STRATEGIES[0] else 1.3
        yield (
            f'<polyline points="{points}" fill="none" stroke="{_COLOURS[strategy]}" '
            f'stroke-width="{thickness}"/>'
        )
