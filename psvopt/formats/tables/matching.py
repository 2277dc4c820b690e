"""Reading a data file with the features, the categories and the classes of a trained model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile, reading
from psvopt._base.text import counted, listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import (
    check_roles,
    find_column,
    find_columns,
    find_weight,
    name_key,
    split_lists,
)
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.formats.libsvm import LibsvmGrid
from psvopt.formats.tables.grid import NO_COLUMN, Grid, Layout
from psvopt.formats.tables.labels import Levels, Tally, matcher, tidy
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.scanning import scan
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.source import Source


@dataclass(frozen=True)
class Schema:
    """Columns are numbered as `_in_order` lists them."""

    width: int
    names: list[str] | None
    features: list[int]
    categories: list[list[str] | None]  # for each of the `features`, if it is text
    label: int
    weight: int = NO_COLUMN
    is_libsvm: bool = False

    @classmethod
    def of(cls, source: Source) -> "Schema":
        layout, text = source.grid.layout, source.categories
        places = {j: k for k, j in enumerate(_in_order(layout, [source.label, *source.columns]))}
        return cls(
            len(places),
            [layout.names[j] for j in places] if layout.names else None,
            [places[j] for j in source.features],
            [text[j].names if j in text else None for j in source.features],
            places.get(source.label, NO_COLUMN),
            NO_COLUMN if source.weight is None else places[source.weight],
            source.grid.format == "libsvm",
        )

    @classmethod
    def of_numbers(cls, count: int, names: Sequence[str] | None = None) -> "Schema":
        """For a model that was trained on an array or a frame. Its label has no name."""
        columns = [*names, ""] if names else None
        return cls(count + 1, columns, [*range(count)], [None] * count, count)

    @property
    def n_features(self) -> int:
        """After one-hot encoding."""
        return sum(len(names) if names else 1 for names in self.categories)

    @property
    def feature_columns(self) -> list[str]:
        return [self.names[j] for j in self.features] if self.names else []

    def locate(self, grid: Grid, selection: Selection) -> tuple[int, list[int]]:
        """The label, if there is one, and the features: by name where both tables have names."""
        if isinstance(grid, LibsvmGrid):
            grid.widen(self.feature_columns if self.is_libsvm else len(self.features))
        layout, is_libsvm = grid.layout, isinstance(grid, LibsvmGrid)
        places = self._by_name(layout)
        label = places.get(self.label, NO_COLUMN)
        absent = [self.names[j] for j in self.features if j not in places] if self.names else []
        if self.names and not absent:
            features = [places[j] for j in self.features]
            unused = [layout.name(j) for j in sorted({*range(1, layout.width)} - {*features})]
            if is_libsvm and self.is_libsvm and unused:
                layout.notes.append(f"indices that the model lacks left out ({listed(unused, 5)})")
        elif selection.features:
            features = find_columns(layout, selection.features, "--features")
            if len(features) != len(self.features):
                counts = f"{len(features):,} columns, but the model has {len(self.features):,}"
                raise InputError(f"--features lists {counts}")
        elif self.names and layout.names and not (is_libsvm or self.is_libsvm):
            raise InputError(
                f"the model needs one column with each of these names: {listed(absent)}. The file "
                f"has {listed(layout.names, 30)}. If they are only named differently, list the "
                f"{len(self.features):,} columns in the model's order with --features"
            )
        elif self.names and not layout.names and layout.titles and selection.header is None:
            raise InputError(
                "the first line does not fit the rows below it, so it may be a broken header. "
                "Mend it, give --delimiter, or if it is a title, give --no-header"
            )
        else:
            label, features = self._by_position(layout, selection)
            layout.notes.append("columns matched by position")
        if selection.label is not None:
            label = find_column(layout, selection.label, "--label")
        return label, features

    def _by_name(self, layout: Layout) -> dict[int, int]:
        """A name that the model has twice must occur twice, and both go by their order."""
        exact, folded = defaultdict(list), defaultdict(list)
        for j, name in enumerate(layout.names or ()):
            exact[name].append(j)
            folded[name_key(name)].append(j)
        places, counts, seen = {}, Counter(self.names or ()), Counter[str]()
        for k, name in enumerate(self.names or ()):
            alike = [j for j in folded[name_key(name)] if layout.name(j) not in counts]
            found = exact[name] or alike
            if len(found) == counts[name] and (name or k != self.label):
                places[k] = found[seen[name]]
            seen[name] += 1
        return places

    def _by_position(self, layout: Layout, selection: Selection) -> tuple[int, list[int]]:
        """The file may lack the label, the weight, or all the columns that were ignored."""
        ignored = set(find_columns(layout, selection.ignore, "--ignore"))
        weight = find_columns(layout, filter(None, [selection.weight]), "--weight")
        theirs = [j for j in _in_order(layout) if j not in ignored and j not in weight]
        needed = {*self.features, self.label, self.weight} - {NO_COLUMN}
        found = []
        for ours in [needed] if ignored else [set(range(self.width)), needed]:
            for absent in ((), (self.weight,), (self.weight, self.label)):
                if len(present := sorted(ours.difference(absent))) == len(theirs):
                    found.append(dict(zip(present, theirs, strict=True)))
        if len({tuple(places[j] for j in self.features) for places in found}) != 1:
            raise InputError(
                f"the columns cannot be matched by name, and {len(theirs):,} of them do not show "
                f"where the model's {len(self.features):,} features are, of the {self.width:,} "
                "columns in training. List them with --features, or the others with --ignore"
            )
        return found[0].get(self.label, NO_COLUMN), [found[0][j] for j in self.features]


def _in_order(layout: Layout, used: Sequence[int] = ()) -> list[int]:
    """The columns without row names. Where the format fixes the label's place, it comes last."""
    unused = layout.unused.keys() - used
    return sorted(set(range(layout.width)) - unused, key=lambda j: (j == layout.label, j))


def open_matching(
    path: FilePath, selection: Selection, schema: Schema, classes: list[Any]
) -> tuple[Source, list[str]]:
    """A source whose rows need no label, and warnings of the values that the model never saw.

    Its classes begin with the model's, in their order.
    """
    with reading(path):
        expected = () if schema.is_libsvm else schema.feature_columns
        grid = open_grid(InputFile(path), selection, expected)
        if grid.format == "libsvm" and not schema.is_libsvm:  # it has the encoded features
            schema = Schema.of_numbers(schema.n_features)
        label, features = schema.locate(grid, selection)
        if label == NO_COLUMN and classes and schema.names and not schema.names[schema.label]:
            label = _unnamed_label(grid, features, classes)
        weight = find_weight(grid.layout, selection)
        check_roles(grid.layout, selection, label, features, weight)
        source = Source(grid, selection, label, features, weight, needs_labels=False)
        known = {j: names for j, names in zip(features, schema.categories, strict=True) if names}
        grid.layout.numeric |= {*source.numeric} - {*known}
        source, tally, texts = scan(source, {*known})
        labels, new = _labels(tally, classes, selection)
    categories, warnings = {}, []
    for j, names in known.items():
        values, unseen = _values(texts[j], names)
        categories[j] = Levels.of(texts[j], values, names)
        warnings += _unseen(texts[j], unseen, "have 0 in all of its features")
    source = replace(source, labels=labels, categories=categories)
    return source, warnings + _unseen(tally, new if classes else [], "count as wrongly predicted")


def _unnamed_label(grid: Grid, features: list[int], classes: list[Any]) -> int:
    """The last of the other columns whose first rows hold nothing but the model's classes."""
    others, match = sorted({*range(grid.layout.width)} - {*features}), matcher(classes, Notation())
    for batch in islice(grid.batches(others), 1):
        for j in reversed(others):
            cells = {*map(str, batch.column(j).drop_null().to_pylist())} - {""}
            if cells and None not in map(match, cells):
                return j
    return NO_COLUMN


def _values(tally: Tally, names: list[Any]) -> tuple[dict[str, Any], list[str]]:
    """What each cell that is not missing stands for, and the cells that are none of the names."""
    notation = tally.layout.notation
    match = matcher(names, notation)
    found = {c: match(c) for c in tally.counts if not notation.is_missing(c) or tidy(c) in names}
    values = {cell: tidy(cell) if name is None else name for cell, name in found.items()}
    return values, [cell for cell, name in found.items() if name is None]


def _labels(tally: Tally, classes: list[Any], selection: Selection) -> tuple[Levels, list[str]]:
    """And the cells of the chosen classes that the model lacks."""
    values, unseen = _values(tally, classes)
    names = [*classes, *dict.fromkeys(map(tidy, unseen))]
    if not selection.classes:
        return Levels.of(tally, values, names), unseen
    chosen = set(map(matcher(names, Notation()), split_lists(selection.classes, tally.counts)))
    values = {c: values[c] if values.get(c) in chosen - {None} else None for c in tally.counts}
    if not (labels := Levels.of(tally, values, names)).rows:
        raise InputError(f"--classes {listed(selection.classes)}: no row has such a class")
    return labels, [cell for cell in unseen if values[cell] is not None]


def _unseen(tally: Tally, cells: list[str], outcome: str) -> list[str]:
    if not cells:
        return []
    grid, names = tally.grid, listed([repr(tidy(cell)) for cell in cells], 5)
    rows = f"{counted(tally.rows(cells), 'row')} from {grid.unit} {tally.lines[cells[0]]}"
    column = grid.layout.mention(tally.column)
    return [f"{column} has {names}, which the model never saw, in {rows}. Such rows {outcome}"]
