import csv
import gzip
import pickle
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from psvopt import Status
from psvopt.compare.cells import Cell, judged, merged
from psvopt.compare.comparison import Comparison
from psvopt.compare.statistics import performance_ratios


def proved(model, backend, seconds=1.0, objective=-1.0, status=Status.OPTIMAL):
    cell = Cell(model, backend, "held", status, status, objective, 0.0, seconds, 0.0, 5.0)
    return replace(cell, own_objective=objective, distance=0.0, error=0.0, solved=True)


def comparison(*cells):
    return Comparison(cells, {cell.backend: "1" for cell in cells}, None, {})


def test_the_shift_keeps_the_ratio_of_very_short_solves():
    times = {"a": 5e-5, "b": 1e-4, "c": 4e-4}
    cells = [proved(m, b, k * t) for m, t in times.items() for b, k in (("fast", 1), ("slow", 4))]
    summary = comparison(*cells).summary
    assert (summary["fast"].ratio, summary["slow"].ratio) == pytest.approx((1, 4), rel=0.02)


def test_failing_on_the_hard_model_earns_no_better_ratio():
    quitter = Cell("hard", "quitter", "failed", Status.UNBOUNDED, solve_seconds=1e-3)
    quitter = judged(quitter, [proved("hard", "steady")], 1e-6)
    cells = proved("easy", "steady", 1), proved("easy", "quitter", 2), proved("hard", "steady", 100)
    record = comparison(*cells, quitter).summary["quitter"]
    assert (record.proved, record.unproved, record.wrong_claims) == (1, 1, 1)
    assert (record.seconds, record.ratio) == pytest.approx((2, 2))
    ratios = performance_ratios([*cells, quitter], lambda cell: cell.seconds)
    assert ratios == {"steady": [1, 1], "quitter": [2]}


def test_proved_answers_that_differ_are_flagged():
    result = comparison(
        *(proved("close", "p"), proved("close", "q", objective=-1 + 1e-9)),
        *(proved("value", "p"), proved("value", "q", objective=-1.001)),
        *(proved("kind", "p"), proved("kind", "q", objective=None, status=Status.UNBOUNDED)),
    )
    assert list(result.disagreements) == ["value", "kind"]
    assert "DISAGREE on kind: p -1.0, q unbounded" in str(result)


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "  =1", '=a,"b'])
def test_a_name_is_no_formula_in_csv(name, tmp_path):
    comparison(proved(name, name)).write_csv(tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["model"], row["backend"], row["objective"]) == (f"'{name}", f"'{name}", "-1.0")


def test_a_name_is_only_text_in_the_report_and_the_terminal(tmp_path):
    name = '"><script src=x></script><img src=x>\x1b[2J\udcff'
    result = comparison(proved(name, name), proved(name, "q", objective=7))
    result.write_html(tmp_path / "out.html")
    page, tags, parser = (tmp_path / "out.html").read_text(), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert "svg" in tags
    assert not {"script", "img", "link", "src", "href"} & set(tags)
    assert "&lt;script" in page
    assert "\x1b" not in str(result)


def test_a_run_with_no_proof_still_has_a_report(tmp_path):
    result = comparison(Cell("m", "p", "crashed"))
    result.write_html(tmp_path / "out.html")
    assert "No backend proved m" in (tmp_path / "out.html").read_text()
    assert result.summary["p"].seconds is None


def repeated(backend, *times):
    return merged([proved("m", backend, time) for time in times])


def test_repeats_give_the_median_and_the_spread():
    cell = repeated("p", 1, 9, 2)
    assert (cell.seconds, cell.solve_seconds, cell.spread_seconds) == (2, 2, 8)
    assert comparison(cell).summary["p"].spread_seconds == pytest.approx(8)


def test_one_run_with_no_answer_leaves_the_cell_unsolved():
    cell = merged([proved("m", "p"), Cell("m", "p", "timeout")])
    assert (cell.claim, cell.outcome, "run 2" in cell.note) == ("unknown", "timeout", True)
    assert not judged(cell, [proved("m", "q")], 1e-6).solved


def test_the_worst_run_is_judged():
    runs = [replace(proved("m", "p"), distance=distance) for distance in (0.0, 1e-4, 1e-9)]
    assert judged(merged(runs), runs, 1e-6).error == 1e-4


def test_small_residuals_do_not_excuse_a_wrong_objective():
    cell = judged(proved("m", "p", objective=-1.01), [proved("m", "q")], 1e-6)
    assert (cell.solved, cell.error) == (False, pytest.approx(0.005))


@pytest.mark.parametrize(
    ("times", "ranks"),
    [
        ([(1, 1.1, 1.2), (2, 2.1, 2.2)], [1, 2]),
        ([(1, 1.1, 3), (2, 2.1, 2.2)], [1, 1]),
        ([(1, 1, 1), (1.05, 1.05, 1.05)], [1, 1]),
        ([(1,), (2,)], [1, 1]),
    ],
)
def test_what_noise_cannot_tell_apart_is_not_ranked(times, ranks):
    result = comparison(*(repeated(name, *own) for name, own in zip("pq", times, strict=True)))
    assert [record.rank for record in result.summary.values()] == ranks
    assert ("=1" in str(result)) == (ranks == [1, 1])


def test_more_models_solved_rank_above_less_time():
    quick = replace(repeated("quick", 1, 1, 1), model="n"), Cell("m", "quick", "failed")
    slow = repeated("slow", 9, 9, 9), replace(repeated("slow", 9, 9, 9), model="n")
    assert [it.rank for it in comparison(*quick, *slow).summary.values()] == [2, 1]


@pytest.mark.parametrize("release", ["2af5114", "7d03a20"])
def test_a_pickled_comparison_is_judged_and_written(release, tmp_path):
    path = Path(__file__).parents[1] / "released" / release / "solver-comparison.pickle.gz"
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    assert (stored.summary["highs"].solved, stored.summary["highs"].held) == (1, 1)
    stored.write_csv(tmp_path / "out.csv")
    stored.write_html(tmp_path / "out.html")
