import pytest

from psvopt import read_lp


@pytest.fixture
def read(tmp_path):
    """Reads the text of an LP file."""

    def read(text, **options):
        (tmp_path / "a.lp").write_bytes(text.encode())
        return read_lp(tmp_path / "a.lp", **options)

    return read
