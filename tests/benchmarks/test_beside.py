import pytest

from benchmarks.challenge.beside import compare_times
from benchmarks.challenge.copying import copy_site
from benchmarks.challenge.sites import SLUG, Site


def test_one_slow_filter_among_quick_ones_misses_the_target():
    figure = compare_times("Search", [0.01, 0.01, 0.07], [0.03, 0.03, 0.03], limit=2 / 3)
    assert figure.holds is False
    assert figure.measured.startswith("30 ms against 30: 1.00×, at most 0.67× (medians 0.33×")
    assert compare_times("Search", [0.01, 0.02], [0.03, 0.03], limit=2 / 3).holds


@pytest.mark.e2e
def test_a_site_that_is_copied_to_postgresql_has_its_rows_and_takes_more(tmp_path, database):
    claims = tmp_path / "claims.csv"
    claims.write_text("paper,text\np1,The error is 1%\n")
    source = Site(tmp_path / "source")
    source.run("load", SLUG, "claims", claims)

    copy = copy_site(source.folder, Site(tmp_path / "copy", database["DATABASE_URL"]))
    claims.write_text("paper,text\np2,The error is 2%\n")
    copy.run("load", SLUG, "claims", claims)

    assert copy.inside("count_rows")["paper"] == 2
