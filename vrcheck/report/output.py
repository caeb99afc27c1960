"""Writing a report, so that a failure at any point leaves the last one whole."""

import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from vrcheck.check.writing import require_writable, write
from vrcheck.errors import InvalidInput
from vrcheck.report import html, latex, markdown, plot
from vrcheck.report.document import Block, Figure

BESIDE = {".md": (markdown.page, "svg"), ".tex": (latex.page, "pdf")}  # their figures are files


def require_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", *BESIDE):
        raise InvalidInput(f"{path}: a report's name must end in .html, .md or .tex")
    require_writable(path)


def write_report(path: Path, title: str, blocks: Sequence[Block]) -> None:
    if path.suffix.lower() == ".html":
        write(path, html.page(title, blocks))
        return
    page, format = BESIDE[path.suffix.lower()]
    folder = path.with_name(re.sub(r"[^A-Za-z0-9-]", "-", path.name) + "-figures")
    figures: dict[Path, bytes] = {}

    def place(figure: Figure) -> str:
        """Named by its contents, so that it never replaces one that the old report shows."""
        image = plot.image([figure.curve], format)
        name = f"plot-{sha256(image).hexdigest()[:12]}.{format}"
        figures[folder / name] = image
        return f"{folder.name}/{name}"

    text = page(blocks, place)
    for file, image in figures.items():
        write(file, image)
    write(path, text)
    for stale in set(folder.glob(f"plot-{'[0-9a-f]' * 12}.{format}")) - figures.keys():
        stale.unlink()
