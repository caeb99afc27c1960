"""A report as Markdown, with formulas between dollar signs."""

import re
from collections.abc import Sequence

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
    Place,
    Script,
    Steps,
    Table,
)
from vrcheck.report.terminal import printable

ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
# What is markup anywhere, what starts a list or a link, and an underscore outside a word.
ACTIVE = re.compile(r"[\\`*\[\]|$~#]|^[-+=]|(?<=^\d)[.)]|:(?=//)|(?<![^\W_])_|_(?![^\W_])")


def page(blocks: Sequence[Block], place: Place = lambda figure: "") -> str:
    return "\n\n".join(_block(block, place) for block in blocks) + "\n"


def _block(block: Block, place: Place) -> str:
    match block:
        case Heading(level, line, anchor):
            target = f'<a id="{anchor}"></a>\n\n' if anchor else ""
            return f"{target}{'#' * level} {_line(line)}"
        case Paragraph(line):
            return _line(line)
        case Formula(latex):
            return f"$$\n{_math(latex)}\n$$"
        case Fields(rows):
            return "\n".join(f"- **{_inline(label)}**: {_line(line)}" for label, line in rows)
        case Table(header, rows):
            cells = [header, ["---"] * len(header), *([_line(x) for x in row] for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Steps(rows):
            numbered = enumerate(rows, 1)
            return "\n".join(f"{n}. {_line(why)}: {_line(what)}" for n, (why, what) in numbered)
        case Figure(_, description):
            return f"![{_inline(description)}]({place(block)})"


def _line(line: Line | Formula) -> str:
    if isinstance(line, Formula):
        return f"${_math(line.latex)}$"
    return "".join(map(_inline, line)).strip()


def _inline(inline: Inline) -> str:
    match inline:
        case Script(text, raised):
            return f"<sup>{_inline(text)}</sup>" if raised else f"<sub>{_inline(text)}</sub>"
        case Link(text, anchor):
            return f"[{_inline(text)}](#{anchor})"
        case Badge(verdict, ok):
            return f"`{verdict}`" if ok else f"**`{verdict}`** (not ok)"
        case str():
            flat = re.sub(r"\s+", " ", printable(inline))
            return ACTIVE.sub(r"\\\g<0>", flat).translate(ENTITIES)


def _math(latex: str) -> str:
    """In commands of letters alone, since Markdown may get at the others before the maths does."""
    spelled = {r"\|": r"\Vert ", r"\,": r"\thinspace ", "<": r"\lt ", ">": r"\gt ", "*": r"\ast "}
    for sign, command in spelled.items():
        latex = latex.replace(sign, command)
    return " ".join(latex.split())
