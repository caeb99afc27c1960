import pytest

from vrcheck.errors import InvalidInput
from vrcheck.report import plot

HOSTILE = r"_a $\oops$ --><script>"
CURVE = {
    "title": HOSTILE,
    "x_label": "samples",
    "y_label": "error",
    "log_x": True,
    "log_y": True,
    "series": [
        {"label": HOSTILE, "x": [1, 10], "y": [2, 1], "low": [1, 0.5], "high": [3, 2]},
        {"label": "bound", "x": [1, 10], "y": [8, 4], "style": "bound", "of": HOSTILE},
    ],
}


def test_each_curve_gets_a_panel_and_a_bound_its_series_colour():
    panels = plot.figure([CURVE] * 3).axes
    measured, bound = panels[2].lines
    assert len(panels) == 3 and panels[0].get_yscale() == "log"
    assert (bound.get_color(), bound.get_linestyle()) == (measured.get_color(), "--")
    assert [text.get_text() for text in panels[0].get_legend().texts] == [HOSTILE, "bound"]


def test_a_name_stays_text_and_the_picture_is_reproducible():
    picture = plot.svg([CURVE])
    assert picture.startswith("<svg") and "<script>" not in picture
    assert picture == plot.svg([CURVE])


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="must end in"):
        plot.format_of(tmp_path / "plot.docx")
