import numpy as np

from psvopt._base.subsets import Review, solve_on_subset

VALUES = np.random.default_rng(0).permutation(1000)


def largest(review):
    subsets = []

    def solve(rows):
        subsets.append(rows)
        return VALUES[rows].max()

    return solve_on_subset(np.array([VALUES.argmin()]), solve, review), subsets


def test_the_worst_violators_and_a_spread_of_the_others_are_added():
    answer, subsets = largest(lambda top, rows: Review(np.argsort(-VALUES)[: 999 - top], 10))
    assert (answer, len(subsets)) == (999, 2)
    assert sorted(VALUES[subsets[1]]) == [0, 199, 398, 597, 796, 994, 995, 996, 997, 998, 999]


def test_a_row_leaves_only_once_so_the_loop_ends():
    answer, subsets = largest(lambda top, rows: Review(np.arange(3), 1, idle=rows))
    assert subsets[-1].tolist() == [0, 1, 2]
    assert len(subsets[1]) == 1
    assert answer == VALUES[:3].max()
