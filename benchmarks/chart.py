"""The chart of the manual, as SVG."""

_LEFT, _WIDTH, _ROW = 170, 440, 24


def draw(panels: dict[str, dict[str, float]]) -> str:
    """Each panel has its own scale, in milliseconds. The peers' bars are grey."""
    parts, y = [], 6
    for title, bars in panels.items():
        y += _ROW
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{title}</text>')
        for name, value in bars.items():
            y += _ROW
            is_peer = name.startswith(("python", "huey", "pueue", "Taskwarrior"))
            colour, width = "#9aa3b7" if is_peer else "#3452cc", _WIDTH * value / max(bars.values())
            parts += [
                f'<text x="{_LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{_LEFT}" y="{y - 13}" width="{width:.1f}" height="16" fill="{colour}"/>',
                f'<text x="{_LEFT + width + 6:.1f}" y="{y}">{value:,.0f} ms</text>',
            ]
        y += _ROW // 2
    size = f'width="{_LEFT + _WIDTH + 90}" height="{y + 6}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
