import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tests.check.scripted import Does, claim, says, vrcheck
from vrcheck.claims.claim import Erratum
from vrcheck.errors import InvalidInput
from vrcheck.report import characters, plot
from vrcheck.report.api import check, report

AWKWARD = r"<script>x</script> <b>&amp; *a* _b_ [c](d) `e` $f$ | # \input{g} 50% ~ ^ }"
CURVE = {
    "x_label": "epoch",
    "y_label": "error",
    "series": [{"label": "$", "x": [1, 2], "y": [2, 1]}],
}
STEP = {
    "name": AWKWARD,
    "text": "",
    "latex": r"\frac{1}{(1-\gamma)^3} < \text{<b>}",
    "by": "algebra",
}
WIDE = r"\left|" + " + ".join([r"\frac{ω}{2}"] * 80) + r"\right|"


def claims(curve=CURVE):
    data = {"latex": WIDE, "steps": [STEP], "rules": ["Hoeffding"], "curves": [curve]}
    refutation = says("refuted", details=(("got", "1/2 > 0"), (AWKWARD[:10], AWKWARD)))
    return [
        claim("a.bound", says("derived", "a.b_&_c", data=data), statement=AWKWARD, source="a book"),
        claim("a.b_&_c", "proved", statement="‖θ̄ − θ*‖ ≤ b₀/2ᵐ, Ĵ, ℚ, Erdős, 字"),
        claim("a.bound.printed", refutation, erratum=Erratum("E1", "slip", "a.bound")),
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for suffix in ("html", "md", "tex"):
        assert report(claims(), output=folder / f"my report.{suffix}").ok
    return folder


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


def assert_complete(text):
    for part in ("a.b_&_c", "a book", "Hoeffding", "algebra", "E1, slip", "repair", "1/2 > 0"):
        assert part in text
    assert text.count(AWKWARD) == 5  # the statement thrice, a step and a detail


def test_html_stands_alone_and_keeps_text_as_text(folder):
    page = Page((folder / "my report.html").read_text())
    assert_complete(page.text)
    tags = {tag for tag, _ in page.tags}
    assert {"mfrac", "img"} <= tags
    assert not tags & {"script", "b", "link"}
    assert all(source.startswith("data:") for source in page.values("src"))
    assert set(page.values("href")) == {f"#{id}" for id in page.values("id")}


def test_markdown_keeps_text_as_text_and_finds_its_figure(folder):
    source = (folder / "my report.md").read_text()
    page = Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))
    assert_complete(page.text)
    assert not {tag for tag, _ in page.tags} & {"script", "b", "em"}
    [figure] = page.values("src")
    assert (folder / figure).is_file()


@pytest.mark.skipif(not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="no TeX")
def test_latex_compiles_and_keeps_text_as_text(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "my report.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-1000:]
    assert b"Overfull \\hbox" not in done.stdout
    text = subprocess.check_output(["pdftotext", "-raw", "my report.pdf", "-"], cwd=folder).decode()
    assert AWKWARD.replace(" ", "") in "".join(text.split())


@pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium")
def test_chromium_typesets_it_and_nothing_sticks_out_of_a_phone(folder, tmp_path):
    (folder / "phone.html").write_text("""
        <iframe src="my report.html" width="360" height="640" onload="
            const page = this.contentDocument, root = page.documentElement;
            const [above, below] = page.querySelector('mfrac').children;
            document.title = [
                root.scrollWidth <= root.clientWidth,
                above.getBoundingClientRect().bottom <= below.getBoundingClientRect().top,
                page.images[0].naturalWidth > 0,
            ];"></iframe>""")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    )
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}", folder / "phone.html"]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert re.findall("<title>(.*)</title>", dom) == ["true,true,true"]


def test_a_failed_run_leaves_the_last_report_whole(tmp_path, monkeypatch):
    def refuse(*_):
        raise InvalidInput("refused")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    output = tmp_path / "report.md"
    report(claims(), output=output)
    before = contents()
    with pytest.raises(InvalidInput):
        report(claim("a.x", Does(refuse)), output=output)
    with monkeypatch.context() as patch, pytest.raises(InvalidInput):
        patch.setattr(plot, "image", refuse)
        report(claims(), output=output)
    assert vrcheck("report", "missing.py", "-o", output).returncode == 2
    assert contents() == before
    report(claims(CURVE | {"title": "another"}), output=output)
    assert len(contents()) == len(before)


def test_a_report_needs_a_known_format(tmp_path):
    with pytest.raises(InvalidInput, match=r"\.html, \.md or \.tex"):
        report(claims(), output=tmp_path / "report.pdf")


def test_results_typeset_in_a_notebook():
    results = check(claims())
    assert "<mfrac>" in results._repr_html_()
    assert "<mfrac>" in results[0]._repr_html_()
    assert "1/2 > 0" in repr(results)


@pytest.mark.parametrize(
    ("plain", "latex"),
    [
        ("θ̄", r"\ensuremath{\bar{\text{\ensuremath{\theta}}}}"),
        ("é", r"\'{e}"),
        ("b₀", r"b\textsubscript{0}"),
        ("a\n\nb", "a b"),
        ("字", "{[U+5B57]}"),
    ],
)
def test_unicode_is_spelled_for_pdflatex(plain, latex):
    assert characters.text(plain) == latex
