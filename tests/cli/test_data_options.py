import subprocess
import sys
from argparse import ArgumentParser

from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.formats.tables import Selection


def parse(line):
    parser = ArgumentParser()
    add_data_options(parser)
    return selection_from(parser.parse_args(line.split()))


def test_no_flags_leave_everything_to_be_detected():
    assert parse("") == Selection()


def test_negative_numbers_are_values():
    expected = Selection(label="-2", classes=["-1", "+1", "-2.0"], header=False)
    assert parse("--label -2 --classes -1 +1 -2.0 --no-header") == expected


def test_the_flags_load_no_large_library():
    code = "import sys, psvopt.cli.data_options; print({'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
