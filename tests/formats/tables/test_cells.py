import numpy as np
import pytest

from psvopt.errors import InputError
from psvopt.formats.solutions.reader import read_point
from psvopt.modeling.problem import Problem


def test_names_and_values_are_read_as_a_spreadsheet_saves_them(save, read_cells):
    cells = read_cells(save('Plan\n\nname;value\n"x[1;2]";1,5\n\n007;\nNA;-2\n'))
    assert (cells.names, cells.width, cells.lines) == (["name", "value"], 2, [4, 6, 7])
    assert cells.text(0) == ["x[1;2]", "007", "NA"]
    values = [entry.value for entry in cells.entries(cells.text(0), 1)]
    np.testing.assert_array_equal(values, [1.5, np.nan, -2])


def test_a_word_among_the_values_is_named(save):
    with pytest.raises(InputError, match=r"data\.txt: line 3, column 1 has 'two'"):
        read_point(save("x,1\ny,3\nz,two\n"), Problem([1, 1, 1]))
