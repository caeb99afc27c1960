"""A report as one HTML file that needs no network and no script."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape, unescape
from importlib.resources import files
from xml.etree.ElementTree import tostring

lazy from latex2mathml.converter import convert_to_element

from vrcheck.report import plot
from vrcheck.report.document import (
    Badge,
    Block,
    Fields,
    Figure,
    Formula,
    Heading,
    Inline,
    Line,
    Link,
    Paragraph,
    Script,
    Steps,
    Table,
)
from vrcheck.report.terminal import printable

PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
style-src 'unsafe-inline'">
<title>{title}</title>
<style>
html {{ color-scheme: light dark; }}
body {{ max-width: 58rem; margin: 0 auto; padding: 1rem 1rem 4rem; }}
</style>
</head>
<body>
{body}
</body>
</html>
"""


def page(title: str, blocks: Sequence[Block]) -> str:
    return PAGE.format(title=_inline(title), body=fragment(blocks))


def fragment(blocks: Sequence[Block]) -> str:
    """Its styles reach nothing outside it, so it can stand in a notebook."""
    style = (files("vrcheck.report") / "report.css").read_text(encoding="utf-8")
    body = "\n".join(map(_block, blocks))
    # The other two classes keep a notebook's MathJax off the dollar signs in users' text.
    classes = "vrcheck mathjax_ignore tex2jax_ignore"
    return f'<style>\n{style}</style>\n<div class="{classes}">\n{body}\n</div>'


def _block(block: Block) -> str:
    match block:
        case Heading(level, line, anchor):
            target = f' id="{anchor}"' if anchor else ""
            return f"<h{level}{target}>{_line(line)}</h{level}>"
        case Paragraph(line):
            return f"<p>{_line(line)}</p>"
        case Formula():
            return _line(block)
        case Fields(rows):
            pairs = (f"<dt>{_inline(label)}</dt><dd>{_line(line)}</dd>" for label, line in rows)
            return f"<dl>{''.join(pairs)}</dl>"
        case Table(header, rows):
            head = "".join(f"<th>{_inline(name)}</th>" for name in header)
            cells = ("".join(f"<td>{_line(cell)}</td>" for cell in row) for row in rows)
            body = "\n".join(f"<tr>{row}</tr>" for row in cells)
            return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>"
        case Steps(rows):
            items = "\n".join(f"<li><p>{_line(why)}</p>{_line(what)}</li>" for why, what in rows)
            return f"<details open><summary>Steps</summary><ol>\n{items}\n</ol></details>"
        case Figure(curve, description):
            image = b64encode(plot.image([curve], "svg")).decode()
            return f'<img alt="{_inline(description)}" src="data:image/svg+xml;base64,{image}">'


def _line(line: Line | Formula) -> str:
    if isinstance(line, Formula):
        return f'<div class="formula">{_mathml(line)}</div>'
    return "".join(map(_inline, line))


def _inline(inline: Inline) -> str:
    match inline:
        case Script(text, raised):
            return f"<sup>{_inline(text)}</sup>" if raised else f"<sub>{_inline(text)}</sub>"
        case Link(text, anchor):
            return f'<a href="#{anchor}">{_inline(text)}</a>'
        case Badge(verdict, ok):
            return f'<span class="badge {verdict if ok else "failed"}">{verdict}</span>'
        case str():
            return escape(printable(inline))


def _mathml(formula: Formula) -> str:
    """latex2mathml's own serialiser unescapes the text, which would let markup through."""
    try:
        math = convert_to_element(formula.latex, display="block")
    except Exception:  # its errors share no base class
        return _inline(formula.text or formula.latex)
    for element in math.iter():
        element.text = element.text and unescape(element.text)
        for name in ("xmlns", "href", "style"):
            element.attrib.pop(name, None)
    return tostring(math, encoding="unicode", method="html")
