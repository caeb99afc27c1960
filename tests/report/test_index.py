from pathlib import Path

from tests.check.scripted import vrcheck

PAGE = Path(__file__).parents[2] / "docs" / "catalogue.md"


def test_the_manual_lists_the_catalogue_as_it_is():
    listed = vrcheck("list", "--markdown", PYTHONIOENCODING="utf-8").stdout
    assert "vrql.eq8.printed" in listed
    assert PAGE.read_text() == listed, "run: vrcheck list --markdown > docs/catalogue.md"
