"""A report as LaTeX that pdflatex compiles with the base packages."""

from collections.abc import Sequence

from vrcheck.report import characters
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

PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,textcomp,amsmath,amssymb,graphicx,longtable,array,xcolor}
\usepackage[margin=2.2cm]{geometry}
\usepackage[colorlinks,linkcolor=blue!60!black,bookmarks=false]{hyperref}
\setcounter{secnumdepth}{0}
\setlength{\parskip}{0.4em}
\raggedright
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{#1\linewidth}}
\newenvironment{fields}
  {\begin{list}{}{\small\leftmargin 6.5em \labelwidth 6em \itemsep 0pt \parsep 1pt \topsep 0pt
   \renewcommand{\makelabel}[1]{\textit{##1}\hfil}}}
  {\end{list}}
% A formula that is somewhat too wide shrinks to fit, and a much wider one breaks.
\newsavebox{\measured}
\newcommand{\formula}[1]{\sbox{\measured}{$\displaystyle #1$}\leavevmode
  \ifdim\wd\measured>1.35\linewidth $\let\left\relax \let\right\relax \displaystyle #1$%
  \else\ifdim\wd\measured>0.99\linewidth \resizebox{0.99\linewidth}{!}{\usebox{\measured}}%
  \else \usebox{\measured}\fi\fi}
\begin{document}
"""
HEADINGS = {1: r"{{\LARGE {}\par}}", 2: r"\section*{{{}}}", 3: r"\subsubsection*{{{}}}"}


def page(blocks: Sequence[Block], place: Place) -> str:
    return PREAMBLE + "\n\n".join(_block(block, place) for block in blocks) + "\n\\end{document}\n"


def _block(block: Block, place: Place) -> str:
    match block:
        case Heading(level, line, anchor):
            target = rf"\hypertarget{{{anchor}}}{{}}" if anchor else ""
            return HEADINGS[level].format(target + _line(line))
        case Paragraph(line):
            return _line(line)
        case Formula():
            return rf"{{\centering {_line(block)}\par}}"
        case Fields(rows):
            return _within("fields", [rf"\item[{{{_inline(x)}}}] {_line(y)}" for x, y in rows])
        case Table(header, rows):
            head = " & ".join(rf"\textbf{{{_inline(name)}}}" for name in header)
            body = [r"\relax " + " & ".join(map(_line, row)) + r" \\[2pt]" for row in rows]
            columns = "{@{}L{0.26}L{0.09}L{0.59}@{}}"
            return _within("longtable", [columns, head + r" \\ \hline \endhead", *body])
        case Steps(rows):
            items = [rf"\item {_line(why)}\par\nopagebreak {_line(what)}" for why, what in rows]
            return _within("enumerate", [r"\small \itemsep 2pt \parskip 2pt", *items])
        case Figure():
            return rf"\includegraphics[width=0.55\linewidth]{{{place(block)}}}"


def _within(environment: str, lines: Sequence[str]) -> str:
    return "\n".join([rf"\begin{{{environment}}}", *lines, rf"\end{{{environment}}}"])


def _line(line: Line | Formula) -> str:
    if isinstance(line, Formula):
        return rf"\formula{{{characters.formula(line.latex)}}}"
    return "".join(map(_inline, line))


def _inline(inline: Inline) -> str:
    match inline:
        case Script(text, raised):
            return rf"\text{'super' if raised else 'sub'}script{{{_inline(text)}}}"
        case Link(text, anchor):
            breakable = r".\allowbreak{}".join(map(_inline, text.split(".")))
            return rf"\hyperlink{{{anchor}}}{{{breakable}}}"
        case Badge(verdict, ok):
            colour = "green!40!black" if ok else "red!75!black"
            return rf"\textcolor{{{colour}}}{{\textsf{{{verdict}}}}}"
        case str():
            return characters.text(printable(inline))
