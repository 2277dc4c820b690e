"""Public files from many writers, against their published sizes and answers."""

import csv

import pytest

from psvopt import InputError, read_mps, write_mps
from tests.formats.other_solvers import solve_arrays
from tests.formats.problems import assert_same_numbers
from tests.shared import shared

pytestmark = pytest.mark.filterwarnings("ignore::psvopt.formats.models.faults.ModelFileWarning")


def listed(folder):
    with shared(folder, "expected.tsv").open() as table:
        return list(csv.DictReader(table, delimiter="\t"))


@pytest.mark.parametrize("folder", ["netlib", "infeasible", "qp", "dialects"])
def test_small_files_have_their_published_size_and_survive_a_round_trip(tmp_path, folder):
    for entry in listed(folder):
        if int(entry["nonzeros"]) > 3000 or entry["status"] not in ("optimal", "infeasible"):
            continue
        problem = read_mps(shared(folder, entry["name"]))
        size = tuple(int(entry[key]) for key in ("rows", "cols", "nonzeros"))
        assert (*problem.shape, problem.A.nnz) == size, entry["name"]
        write_mps(problem, tmp_path / "a.mps")
        assert_same_numbers(read_mps(tmp_path / "a.mps"), problem)


def test_each_dialect_gives_its_answer_or_is_refused():
    for entry in listed("dialects"):
        path = shared("dialects", entry["name"])
        if any(word in path.name for word in ("duplicate", "semi", "stacked")):
            with pytest.raises(InputError, match=r"line \d+: .*(semi-continuous|disagree)"):
                read_mps(path)
            continue
        status, objective = solve_arrays(problem := read_mps(path))
        assert problem.has_integers == (entry["status"] == "integer"), path.name
        if not problem.has_integers:
            assert status == entry["status"].replace("reader-dependent", "optimal"), path.name
        if entry["objective"]:
            assert objective == pytest.approx(float(entry["objective"]), abs=1e-6), path.name


@pytest.mark.parametrize("name", ["e226.mps.gz", "forplan.mps.gz", "blend.mps.gz"])
def test_netlib_files_with_a_constant_spaces_or_blank_names(name):
    expected = next(entry for entry in listed("netlib") if entry["name"] == name)
    _, objective = solve_arrays(read_mps(shared("netlib", name)))
    assert objective == pytest.approx(float(expected["objective"]), rel=1e-8)
