import pytest

from psvopt._base.files.inputs import InputFile
from psvopt.formats.solutions.tables import Cells
from psvopt.formats.tables import Selection, read_table
from psvopt.formats.tables.formats import text


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, **flags: read_table(save(content), Selection(**flags))


@pytest.fixture
def read_cells():
    return lambda path: Cells(InputFile(path), Selection())


@pytest.fixture
def small_blocks(monkeypatch):
    """Put a block boundary after nearly every line."""
    monkeypatch.setattr(text, "BLOCK_SIZE", 16)
