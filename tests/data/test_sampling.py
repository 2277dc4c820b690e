import numpy as np
import pytest

from psvopt.data.sampling import first_rows, sample_of_each


def test_classes_come_in_proportion_but_even_the_rarest_comes():
    codes = np.repeat([0, 1, 3, 4], [7000, 2900, 99, 1])
    rows = sample_of_each(codes, 200, np.random.default_rng(0))
    assert np.bincount(codes[rows]).tolist() == [137, 58, 0, 4, 1]
    assert (np.diff(rows) > 0).all()


@pytest.mark.parametrize("count", [500, 100_003])
def test_the_rows_are_a_plain_draw_from_each_class(count):
    signs = np.where(np.random.default_rng(1).random(count) < 0.3, 1, -1)
    rows = sample_of_each(signs, 100, np.random.default_rng(0))
    generator, rare = np.random.default_rng(0), (signs[rows] > 0).sum()
    drawn = [
        generator.choice(np.flatnonzero(signs == sign), size, replace=False)
        for sign, size in ((1, rare), (-1, 100 - rare))
    ]
    assert rows.tolist() == sorted(np.concatenate(drawn))


def test_the_first_rows_give_a_rare_class_a_quarter():
    signs = np.repeat([-1, 1], [10_000, 80])
    assert (signs[first_rows(signs, 200, np.random.default_rng(0))] > 0).sum() == 50
