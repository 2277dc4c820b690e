"""The point in a solution file, whichever program wrote it."""

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile, reading
from psvopt.formats.models.faults import in_file
from psvopt.formats.models.files import text_of
from psvopt.formats.solutions.answers import Answer, Point, point_of
from psvopt.formats.solutions.objects import from_json
from psvopt.formats.solutions.programs import Line, parser_for
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.modeling.problem import Problem

_HEAD_CHARACTERS = 4096


def read_point(path: FilePath, problem: Problem, selection: Selection = AUTOMATIC) -> Point:
    """`selection` answers what the format of a table leaves open."""
    with in_file(path):
        file = InputFile(path)
        answer = _from_program(file)
    if answer is None:
        from psvopt.formats.solutions.tables import from_table  # PyArrow is slow to import

        with reading(path):
            answer = from_table(file, selection)
    with in_file(path):
        return point_of(answer, problem)


def _from_program(file: InputFile) -> Answer | None:
    with file.open_text() as stream:
        start = stream.read(_HEAD_CHARACTERS)
    head = "".join(" ".join(words) + "\n" for line in start.splitlines() if (words := line.split()))
    if head.startswith("{"):
        return from_json(text_of(file))
    if (parse := parser_for(head)) is None:
        return None
    lines = enumerate(text_of(file).split("\n"), start=1)
    return parse([Line(number, raw, words) for number, raw in lines if (words := raw.split())])
