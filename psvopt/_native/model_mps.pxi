# The data lines of an MPS file, taken one at a time as fields.

# The lower and upper bound that each type sets. NaN stands for the value on the line.
cdef dict BOUNDS = {
    **dict.fromkeys(("LO", "LI"), (NAN, None)),
    **dict.fromkeys(("UP", "UI", "SC", "SI"), (None, NAN)),
    "FX": (NAN, NAN),
    "MI": (-INFINITY, None),
    "PL": (None, INFINITY),
    "FR": (-INFINITY, INFINITY),
    "BV": (0.0, 1.0),
}
# Where the fields of the fixed form lie. The rest of a punched card holds its serial number.
cdef Py_ssize_t[7] FIXED_STARTS = [1, 4, 14, 24, 39, 49, 72]
cdef Py_ssize_t[7] FIXED_STOPS = [3, 12, 22, 38, 47, 71, 72]
OUT_OF_LINE = "the fields are out of line with those of the fixed form above"

cpdef enum Table:
    NO_TABLE, ROWS, COLUMNS, RHS, RANGES, BOUND, TRIANGLE, SQUARE


cdef class Records(Reader):
    """A row's right-hand side and range are left in the place of its lower and upper bound."""

    cdef public Table table
    cdef public bint is_fixed, among_integers
    cdef public object vector  # the name on the line before
    cdef readonly bytearray types  # of the rows
    cdef readonly dict widths  # the ranges, with all their digits
    cdef bytearray spans
    cdef Span *fields
    cdef Py_ssize_t count
    cdef Span last_column
    cdef bint vector_counts

    def read(self, headers):
        """Lines that are neither data nor comments go to `control`."""
        cdef Span line = Span(0, -1)
        cdef bint is_indented, is_data
        self.types, self.widths, self.spans = bytearray(), {}, bytearray()
        while line.stop + 1 < len(self.source):
            PyErr_CheckSignals()
            self.line += 1
            line = self.split(line.stop + 1)
            if not self.count or self.is_comment(line):
                continue
            is_indented = self.fields[0].start > line.start
            # Rows, columns and vectors may be named like sections, and data may touch the margin.
            is_data = self.table and (is_indented or self.count > 1)
            if is_data and not (is_indented and self.count > 1):
                is_data = self.field(0).upper() not in headers or (
                    self.count > 2 and not self.is_fixed and (self.is_name(1) or self.is_name(2))
                )
            if not is_data:
                self.control(self.word(line), self.all_fields())
                continue
            if self.is_fixed:
                self.split_fixed(line)
            if self.table == ROWS:
                self.row()
            elif self.table == COLUMNS:
                self.column()
            elif self.table in (RHS, RANGES):
                self.sides()
            elif self.table == BOUND:
                self.bound()
            else:
                self.product()

    cdef inline int add_field(self, Py_ssize_t start, Py_ssize_t stop) except -1:
        if self.count * <Py_ssize_t>sizeof(Span) == len(self.spans):
            self.fields = <Span *>one_more(self.spans, sizeof(Span)) - self.count
        self.fields[self.count] = Span(start, stop)
        self.count += 1
        return 0

    cdef Span split(self, Py_ssize_t first) except *:
        cdef Py_ssize_t at = first, start
        self.count = 0
        while char_at(self.text, start := blanks_end(self.text, at)) not in "\n\0":
            at = word_end(self.text, start)
            self.add_field(start, at)
        return Span(first, start)

    cdef split_fixed(self, Span line):
        """Those that are filled, and the first name even if it is blank."""
        cdef Py_ssize_t at = line.start, end = line.stop, start, stop, k
        for start in (at + 39, at + 14):
            if start < end and char_at(self.text, start) == "$":  # a comment
                end = start
        self.count = 0
        for k in range(7):
            start = min(line.start + FIXED_STARTS[k], end)
            stop = min(line.start + FIXED_STOPS[k], end)
            for at in range(at, start):  # or a long name or number would be cut short unnoticed
                if char_at(self.text, at) != " ":
                    raise self.fault(OUT_OF_LINE)
            at, start = stop, min(blanks_end(self.text, start), stop)
            while stop > start and char_at(self.text, stop - 1).isspace():
                stop -= 1
            if stop > start or k == 1:
                self.add_field(start, stop)

    cdef inline bint is_comment(self, Span line) except -1:
        """One at the line's end is cut off. Past the margin, a star may begin a name."""
        cdef Span first = self.fields[0]
        cdef Py_ssize_t k
        if char_at(self.text, first.start) == "*" and (
            first.start == line.start or (first.stop == first.start + 1 and not self.is_name(1))
        ):
            self.comments[self.line] = self.word(line)
            return True
        for k in range(2, self.count):
            if char_at(self.text, self.fields[k].start) in "$*" and not self.is_name(k):
                self.count = k
                break
        return False

    cdef row(self):
        if self.count != 2 or self.fields[1].start == self.fields[1].stop:
            raise self.misshapen("a type and a name", self.all_fields())
        kind = self.field(0).upper()
        if kind not in ("N", "L", "G", "E"):
            raise self.fault("the row type {} is none of N, L, G and E", self.field(0))
        if self.rows.find(self.source, self.fields[1], True) < len(self.types):
            raise self.fault("the row {} is declared twice", self.field(1))
        self.types.append(ord(kind))

    cdef column(self):
        cdef int row = self.find(self.rows, 1), column, k
        if self.count > 2 and row < 0 and self.field(1).strip("'\"").upper() == "MARKER":
            return self.marker(self.field(self.count - 1).strip("'\"").upper())
        if self.count < 3 or not self.count % 2:
            raise self.misshapen("a column, then pairs of a row and a value", self.all_fields())
        if self.fields[0].stop > self.fields[0].start:
            self.last_column = self.fields[0]
        if not self.last_column.stop:
            raise self.fault("the first column has no name")
        column = self.columns.find(self.source, self.last_column, True)
        if self.among_integers:
            (<set?>self.contents.integer).add(column)
        for k in range(1, self.count, 2):
            row = row if k == 1 and row >= 0 else self.known(self.rows, k)
            add_entry(self.matrix, row, column, self.entry(k + 1), self.line)

    cdef sides(self):
        # Counting the fields, unlike looking at them, is not misled by names that are numbers.
        cdef Py_ssize_t first = self.count % 2, k
        if self.find(self.rows, first) < 0 and (
            self.count == 1 or self.find(self.rows, self.count - 1) >= 0
        ):
            raise self.misshapen("a name, then pairs of a row and a value", self.all_fields())
        for k in range(first, self.count, 2):
            row, value = self.known(self.rows, k), self.value(k + 1)
            if self.table == RHS:
                self.noted(value, self.fields[k + 1], self.line, True)
            if not self.is_in_first_vector(self.fields[0] if first else BLANK):
                continue
            if self.table == RHS:
                self.set_once(self.rows, row, False, value, "right-hand side of row")
            else:
                self.set_once(self.rows, row, True, value, "range of row")
                self.widths.setdefault(row, self.field(k + 1))

    cdef bound(self):
        kind = self.field(0).upper()
        if kind not in BOUNDS:
            raise self.fault("{} is not a type of bound", self.field(0))
        lower, upper = <tuple>BOUNDS[kind]
        cdef bint needs_value = lower != lower or upper != upper
        cdef Py_ssize_t at = 1 + (self.count > 2)  # the column's field
        if self.count == 3 and self.is_numeral(self.field(2)):  # what is left out?
            at -= needs_value or self.find(self.columns, 2) < 0 <= self.find(self.columns, 1)
        if not 1 + needs_value <= self.count - at <= 2:
            shape = f"{kind}, a name, a column{' and a value' if needs_value else ''}"
            raise self.misshapen(shape, self.all_fields())
        cdef double given = 0
        if at + 1 < self.count:  # some writers add a needless one
            given = self.noted(self.value(at + 1), self.fields[at + 1], self.line, True)
        column = self.known(self.columns, at)
        if not self.is_in_first_vector(self.fields[1] if at == 2 else BLANK):
            return
        if kind in ("LI", "UI", "BV", "SI"):
            self.contents.integer.add(column)
        if kind in ("SC", "SI"):
            self.contents.semicontinuous.setdefault(column, self.line)
        if lower is not None:
            lower = given if lower != lower else lower
            self.set_once(self.columns, column, False, lower, "lower bound of column")
        if upper is not None:
            upper = given if upper != upper else upper
            self.set_once(self.columns, column, True, upper, "upper bound of column")

    cdef product(self):
        if self.count < 3 or not self.count % 2:
            raise self.misshapen("two columns and a value", self.all_fields())
        cdef int i = self.known(self.columns, 0), k
        for k in range(1, self.count, 2):
            j, value = self.known(self.columns, k), self.entry(k + 1)
            add_entry(self.hessian, i, j, value, self.line)
            if i != j and self.table == TRIANGLE:
                add_entry(self.hessian, j, i, value, self.line)

    cdef bint is_in_first_vector(self, Span name) except -1:
        if (vector := self.word(name)) != self.vector:
            self.vector, self.vector_counts = vector, self.is_first_vector(vector)
        return self.vector_counts

    cdef set_once(self, Axis axis, int number, bint is_upper, double value, str what):
        cdef Item *item = axis.item(number)
        cdef double *bound = &item.upper if is_upper else &item.lower
        cdef int64_t *line = &item.upper_line if is_upper else &item.lower_line
        if not line[0]:
            bound[0], line[0] = value, self.line
        elif bound[0] != value:
            raise self.fault(
                f"the {what} {{}} is {value} here but {bound[0]} on line {line[0]}, and readers"
                " disagree on which counts",
                axis.names[number],
            )

    cdef inline double value(self, Py_ssize_t k) except? -1:
        cdef Span span = self.fields[k]
        cdef double value = NAN
        sign = char_at(self.text, span.start)
        if numeral_end(self.text, span.start + (sign in "+-"), &value) != span.stop or isnan(value):
            return self.number(self.field(k))
        return -value if sign == "-" else value

    cdef inline double entry(self, Py_ssize_t k) except? -1:
        return self.noted(self.value(k), self.fields[k], self.line, False)

    cdef inline int find(self, Axis axis, Py_ssize_t k) except -2:
        return axis.find(self.source, self.fields[k]) if k < self.count else -1

    cdef inline int known(self, Axis axis, Py_ssize_t k) except -1:
        if (number := self.find(axis, k)) < 0:
            raise self.fault(f"the {axis.kind} {{}} is not in {axis.kind.upper()}S", self.field(k))
        return number

    cdef bint is_name(self, Py_ssize_t k) except -1:
        return self.find(self.rows, k) >= 0 or self.find(self.columns, k) >= 0

    cdef inline str field(self, Py_ssize_t k):
        return self.word(self.fields[k])

    cdef list all_fields(self):
        return [self.field(k) for k in range(self.count)]
