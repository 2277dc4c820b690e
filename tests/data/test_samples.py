"""Nothing changes on the way in: a value arrives as it was given, or is refused by name."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from psvopt import InputError
from psvopt._base.rounding import first_rounded
from psvopt.data.samples import as_samples, encode, for_validation

WHOLES = st.integers(-9, 9) | st.builds(
    lambda sign, power, off: sign * (2**power + off),
    st.sampled_from([-1, 1]),
    st.sampled_from([53, 60, 62]),
    st.integers(-2, 2),
)
FLOATS = st.floats(-1e20, 1e20)
NUMBERS = WHOLES | FLOATS | st.fractions(-9, 9, max_denominator=10) | st.decimals(-9, 9, places=18)
CONTAINERS = {
    "list": lambda a, b: [list(row) for row in zip(a, b, strict=True)],
    "objects": lambda a, b: np.array([a, b], object).T,
}


def value_of(number):
    return Fraction(repr(number)) if isinstance(number, float) else Fraction(number)


def assert_same_or_refused(X, columns):
    survives = all(value_of(float(it)) == value_of(it) for column in columns for it in column)
    if survives:
        rows = as_samples(X, [0, 1], exact=True).X
        assert [[*map(value_of, it)] for it in rows.T.tolist()] == [
            [*map(value_of, it)] for it in columns
        ]
    else:
        with pytest.raises(InputError, match=r"at row \d, column \d.*a float cannot hold"):
            as_samples(X, [0, 1], exact=True)


def pair_of(numbers):
    return st.lists(numbers, min_size=2, max_size=2)


@pytest.mark.parametrize("container", ["list", "objects"])
@given(pair_of(NUMBERS), pair_of(NUMBERS))
def test_any_number_arrives_exactly_or_is_refused(container, a, b):
    assert_same_or_refused(CONTAINERS[container](a, b), [a, b])


@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table])
@given(pair_of(WHOLES), pair_of(FLOATS))
def test_whole_numbers_beside_floats_in_a_frame(frame, a, b):
    assert_same_or_refused(frame({"a": a, "b": b}), [a, b])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.lil_matrix])
@given(pair_of(WHOLES), pair_of(WHOLES))
def test_arrays_of_whole_numbers(container, a, b):
    assert_same_or_refused(container(np.array([a, b]).T), [a, b])


@pytest.mark.parametrize(
    ("value", "survives"),
    [
        (Fraction(1, 10), True),
        (Fraction(1, 3), False),
        (Decimal("0.1000000000000000001"), False),
        ("0.1", True),
        ("9007199254740993", False),
        (10**22, True),
        (2**60, False),
        (np.float32(0.1), True),
        (np.inf, True),
        (None, True),
        (Decimal("Infinity"), True),
    ],
)
def test_single_values(value, survives):
    assert (first_rounded(value, "b") is None) == survives
    assert (first_rounded([np.inf, value], "b") is None) == survives


def test_a_fraction_is_rounded_for_a_float_proof_but_remembered():
    samples = as_samples([[Fraction(1, 3)], [1]], [0, 1])
    assert samples.X[0, 0] == 1 / 3
    assert samples.rounded == "X has 1/3 at row 0, column 0"


LABELS = st.sampled_from([-1, 2**63, 2**63 + 1, 2**53, 2**53 + 1, 0.5, "a", "a\0", "-1", b"a"])


@given(st.lists(LABELS, min_size=1, max_size=5), st.booleans())
def test_labels_keep_their_values(labels, as_column):
    codes, classes = encode([[it] for it in labels] if as_column else labels)
    assert [classes[code] for code in codes] == labels


@pytest.mark.parametrize("labels", [[0, 1, 1], [0.0, 1.0, 1.0], ["a", "b", "b"]])
@pytest.mark.parametrize("container", [lambda y: y, list, lambda y: y[:, None]])
def test_a_masked_label_is_missing(labels, container):
    with pytest.raises(InputError, match="no label at row 2"):
        encode(container(np.ma.array(labels, mask=[0, 0, 1])))


@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize("container", [lambda X: X, list])
def test_a_masked_value_is_missing(dtype, container):
    X = container(np.ma.array([[1, 2], [3, 4]], dtype, mask=[[0, 0], [1, 0]]))
    with pytest.raises(InputError, match="NaN at row 1, column 0"):
        as_samples(X, [0, 1])
    assert np.isnan(np.array(for_validation(X), float)[1, 0])


@pytest.mark.parametrize("convert", [for_validation, lambda X: as_samples(X, [0, 1])])
@pytest.mark.parametrize("dtype", ["category", object, "string"])
def test_a_column_of_text_is_named(convert, dtype):
    frame = pd.DataFrame({"size": [1, 2], "colour": pd.Series(["red", "blue"], dtype=dtype)})
    with pytest.raises(InputError, match=r"'red' at row 0, column 1 \(colour\).*get_dummies"):
        convert(frame)


def test_wide_sparse_rows_can_stay_sparse():
    X = sparse.coo_array(([1, 2, 3], ([0, 0, 1], [5, 5, 10**9 - 1])), shape=(2, 10**9))
    rows = as_samples(X, [0, 1], keep_sparse=True).X
    assert (rows.format, rows.dtype, rows.data.tolist()) == ("csr", float, [3, 3])
    with pytest.raises(InputError, match="as a dense array"):
        as_samples(X, [0, 1])
