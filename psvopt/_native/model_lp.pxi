# The tokens of an LP file, and the statements that it has many of: sums, rows and bounds.

cpdef enum Kind:
    END, NUMBER, NAME, COMPARISON, SIGN, MARK

cdef enum:  # the sides that a comparison sets
    LOWER = 1
    UPPER = 2

cdef struct Token:
    Kind kind
    Span span
    int64_t line
    double value  # of a number or a sign, or the sides of a comparison
    Py_UCS4 mark
    bint is_keyword

cdef struct Sides:
    int stated
    double lower, upper

FOR_PSVOPT_ALONE = "\\ psvopt, a free row:"  # which not every reader can take
INFINITIES = ("inf", "infinity")
cdef frozenset SPACED_MARKS = frozenset("<-> -> [ * : ^ ^2 / /2 ] ]/ ]/2".split())
cdef uint8_t[256] IS_LETTER = [
    not (chr(c).isspace() or chr(c) in "\0:<>=+-*^[]\\") for c in range(256)
]


cdef inline Py_ssize_t letters_end(Text text, Py_ssize_t at, Py_UCS4 comment) noexcept:
    """A typeset dash or comparison ends a name, so that it is refused and not taken into it."""
    while True:
        while (c := char_at(text, at)) < 256 and IS_LETTER[<int>c]:
            at += 1
        if c < 256 and (c != "\\" or c == comment):
            return at
        if c.isspace() or "\u2010" <= c <= "\u2015" or c in "\u2212\u2264\u2265":
            return at
        at += 1


cdef inline void take_algebra(Text text, Py_ssize_t start, Py_UCS4 comment, Token *token) noexcept:
    """The token that starts here, where operators need no spaces."""
    cdef Py_UCS4 first = char_at(text, start), second = char_at(text, start + 1)
    cdef Py_ssize_t stop = start + 1, at
    if first in "+-" and not (first == "-" and second == ">"):
        token.kind, token.value = SIGN, 1 if first == "+" else -1
    elif first == "-" or (first == "<" and second == "-" and char_at(text, start + 2) == ">"):
        token.kind, stop = MARK, start + 2 + (first == "<")
    elif first in "<>=":
        stop += second == "=" or (first == "=" and second in "<>")
        first = char_at(text, stop - 1) if first == "=" else first
        token.kind, token.value = COMPARISON, LOWER * (first != "<") + UPPER * (first != ">")
    elif first <= "9" and (at := numeral_end(text, start, &token.value)) > start:
        token.kind, stop = NUMBER, at
    elif first not in "/,;" and (at := letters_end(text, start, comment)) > start:
        token.kind, stop = NAME, at
        # Names such as x[0,a-b] are common, though brackets also enclose quadratic terms.
        while char_at(text, stop) == "[":
            at = stop + 1
            while not ((c := char_at(text, at)) in "[]\0" or c == comment or c.isspace()):
                at += 1
            if c != "]":
                break
            stop = letters_end(text, at + 1, comment)
    else:
        token.kind = MARK
    token.span = Span(start, stop)


def is_one_token(str word not None):
    cdef Token token
    if word:
        take_algebra(characters(word), 0, 0, &token)
    return not word or token.span.stop == len(word)


def names_in(str word not None):
    """Those that the word holds as algebra."""
    cdef Token token
    token.span.stop, names = 0, []
    while token.span.stop < len(word):
        take_algebra(characters(word), token.span.stop, 0, &token)
        if token.kind == NAME:
            names.append(word[token.span.start:token.span.stop])
    return names


cdef class Tokens(Reader):
    """A cursor that sees the last token and three ahead. A `writer` ends names only with spaces."""

    cdef readonly object writer
    cdef readonly bint has_hyphen, has_lone_sign  # as in a-b, and in a - b
    cdef Token[4] tokens
    cdef (Token *) last, next, second, third
    cdef Py_ssize_t at, margin, colon  # the line starts at the margin, and its label ends at colon
    cdef bint is_scip
    cdef frozenset keywords

    def __init__(self, source, contents, writer, keywords):
        super().__init__(source, contents)
        self.writer, self.is_scip, self.at, self.colon = writer, writer == "SCIP", -1, -1
        self.keywords = keywords | {*INFINITIES, "nan"}
        self.last, self.next = self.tokens, self.tokens + 1
        self.second, self.third = self.tokens + 2, self.tokens + 3
        self.skip(3)

    def peek(self, int count):
        """The kind, text and line of the last token (-1) or one ahead, and if it is indented."""
        cdef Token *token = self.tokens + (self.next - self.tokens + count + 4) % 4
        is_indented = token.span.start and char_at(self.text, token.span.start - 1) != "\n"
        return token.kind, self.word(token.span), token.line, is_indented

    def variables(self):
        """Takes all the tokens, and returns the names that are no labels."""
        names = set()
        while self.next.kind != END:
            if self.next.kind == NAME and self.second.mark != ":":
                names.add(self.word(self.next.span))
            self.take()
        return names

    def skip(self, int count):
        for _ in range(count):
            self.take()

    cdef inline int take(self) except -1:
        cdef Token *token = self.last
        self.last, self.next, self.second, self.third = self.next, self.second, self.third, token
        self.scan(token)
        token.line, token.mark, token.is_keyword = self.line, 0, False
        cdef Py_ssize_t start = token.span.start, stop = token.span.stop
        cdef Py_UCS4 first = char_at(self.text, start)
        self.at = stop
        if token.kind == NAME and 1 < stop - start < 16:
            final = char_at(self.text, stop - 1)
            if final == "." or "a" <= final <= "z" or "A" <= final <= "Z":
                token.is_keyword = self.word(token.span).lower() in self.keywords
        elif token.kind == NUMBER and isnan(token.value):
            token.value = float(self.word(token.span))
        elif token.kind == MARK and stop == start + 1:
            token.mark = first
        elif token.kind == SIGN:
            self.has_hyphen |= first == "-" and self.second.kind == NAME and (
                self.second.span.stop == start
            )
            self.has_lone_sign |= char_at(self.text, stop) == " " and (
                char_at(self.text, stop + 1) != "["
            )
        return 0

    cdef inline int scan(self, Token *token) except -1:
        cdef Py_ssize_t at = self.at, stop
        while at < 0 or char_at(self.text, at := blanks_end(self.text, at)) in "\n\\\0":
            if at >= 0 and char_at(self.text, at) == "\\":
                stop = self.source.find("\n", at)
                at = stop if stop >= 0 else len(self.source)
                self.comments[self.line] = self.source[self.margin:at]
            if at + 1 >= len(self.source):
                token.kind, token.span = END, Span(len(self.source), len(self.source))
                return 0
            PyErr_CheckSignals()
            at, self.margin, self.line = at + 1, at + 1, self.line + 1
            if char_at(self.text, at) == "\\" and self.source.startswith(FOR_PSVOPT_ALONE, at):
                at += len(FOR_PSVOPT_ALONE)
            if self.scan_label(at, token):
                return 0
        if at == self.colon:
            token.kind, token.span = MARK, Span(at, at + 1)
        elif self.writer is None:
            take_algebra(self.text, at, "\\", token)
        else:
            self.scan_spaced(at, token)
        return 0

    cdef inline bint scan_label(self, Py_ssize_t line, Token *token) noexcept:
        """A row's name is no part of a sum, so it may hold what a variable's may not."""
        cdef Py_ssize_t start = blanks_end(self.text, line), stop = start, colon = -1
        if char_at(self.text, start) == "\\":
            return False
        if self.is_scip:  # its labels may hold spaces
            start = stop = line + 1
            while char_at(self.text, line) == " " and (c := char_at(self.text, stop)) not in "\n\0":
                if c == "\\" and char_at(self.text, stop - 1).isspace():
                    break
                if c == ":" and word_end(self.text, stop + 1) == stop + 1:
                    colon = stop
                    break
                stop += 1
        elif self.writer is not None:
            stop = word_end(self.text, start) - 1
            stop -= stop > start and char_at(self.text, stop) == "0" and (
                char_at(self.text, stop + 1) == " "
            )
            colon = stop if stop > start else -1
        else:
            while (c := char_at(self.text, stop)) not in ":\\\0" and not c.isspace():
                stop += 1
            colon = blanks_end(self.text, stop) if stop > start else -1
        if colon < 0 or char_at(self.text, colon) != ":":
            return False
        token.kind, token.span, self.colon = NAME, Span(start, stop), colon
        return True

    cdef inline int scan_spaced(self, Py_ssize_t start, Token *token) except -1:
        """Only a space ends a name. A sign may touch its number, and ^2 and ]/2 stay operators."""
        take_algebra(self.text, start, 0, token)
        cdef Py_ssize_t stop = word_end(self.text, token.span.stop)
        cdef bint stands = token.span.stop == stop
        cdef double unused
        if token.kind == MARK:
            stands = self.source[start:stop] in SPACED_MARKS
        elif token.kind == SIGN and not stands:
            stands = numeral_end(self.text, start + 1, &unused) == stop or (
                self.source[start + 1:stop].lower() in INFINITIES
            )
        if not stands:
            token.kind, token.span.stop = NAME, stop
            if stop - start > 2 and char_at(self.text, stop - 2) == "^":
                token.span.stop -= 2 * (char_at(self.text, stop - 1) == "2")
        return 0

    cdef inline bint take_if(self, Py_UCS4 mark) except -1:
        return self.next.mark == mark and self.take() == 0

    cdef inline Token *expect(self, Kind kind, str what) except NULL:
        if self.next.kind != kind:
            raise self.unexpected(what)
        self.take()
        return self.last

    cdef inline bint is_heading(self) except -1:
        return self.next.is_keyword and self.heading() is not None

    cdef inline bint is_infinity(self, Token *token) except -1:
        return token.is_keyword and self.word(token.span).lower() in INFINITIES


cdef class Statements(Tokens):
    """Each public method reads to the end of a section."""

    def objective(self):
        """Returns its constant."""
        self.label()
        return self.sum(self.rows.find(self.source, BLANK, True))  # no constraint has this name

    def constraints(self):
        cdef Sides sides
        cdef Py_ssize_t stop
        while self.next.kind != END and not self.is_heading():
            line = self.next.line
            label, row = self.label(), len(self.rows.names)
            if self.rows.find(self.source, label, True) < row:  # named later, so any key will do
                self.misnamed.append(self.rows.append(self.word(label), <uint32_t>mixed(row)))
            sides, first, products = self.left_side(), self.next.line, len(self.hessian)
            constant = self.sum(row)
            self.right_side(&sides)
            if constant:
                sides.lower, sides.upper = self.moved(sides.lower, sides.upper, constant, line)
            limit(self.rows.item(row), sides, line)
            if len(self.hessian) > products:
                raise self.fault(first, "the row is quadratic, and psvopt takes linear rows only")
            stop = self.next.span.stop
            if char_at(self.text, stop - 1) == ">" and self.word(self.next.span).endswith("->"):
                raise self.fault(first, "psvopt does not solve indicator constraints")
            if self.next.line == self.last.line and self.next.kind != END:
                if self.second.mark != ":" and not self.is_heading():
                    raise self.unexpected("the end of the row, whose right side is one number,")

    def bounds(self):
        cdef Sides sides
        while self.next.kind != END and not self.is_heading():
            sides = self.left_side()
            column, line = self.listed_column(), self.last.line
            item = self.columns.item(column)
            is_word = self.next.kind == NAME and not sides.stated
            if not is_word or self.word(self.next.span).lower() != "free":
                self.right_side(&sides)
            else:
                self.take()
                sides.stated, sides.lower = LOWER, -INFINITY
                if fabs(item.upper) < INFINITY:
                    self.doubt_freedom(column, line)
            limit(item, sides, line)

    def listing(self):
        """Returns the columns, each with its line."""
        lines = {}
        while self.next.kind != END and not self.is_heading():
            column = self.listed_column()
            lines.setdefault(column, self.last.line)
        return lines

    cdef int listed_column(self) except -1:
        cdef int column = self.columns.find(self.source, self.expect(NAME, "a variable").span, True)
        self.columns.item(column).is_listed = True
        return column

    cdef Span label(self) except *:
        if self.second.mark != ":" or self.is_heading():
            return BLANK
        cdef Span label = self.next.span
        self.take()
        self.take()
        return label

    cdef double sum(self, int row) except? -1:
        """Take terms for as long as a sign joins them. Returns the constant."""
        cdef double constant = 0, value
        cdef bint has_number
        cdef int64_t line = self.next.line, first = len(self.matrix) // sizeof(Entry)
        if self.next.kind == COMPARISON or (self.next.line != self.last.line and self.is_heading()):
            return 0
        while True:
            value = self.sign()
            has_number = self.next.kind == NUMBER
            if has_number:
                value *= self.factor()
            if not has_number and self.take_if("["):
                self.products(value, line)
            elif has_number and not self.is_before_variable():
                constant = self.added(constant, value) if constant else value
            elif (item := self.columns.item(column := self.variable())).entry >= first:
                entry = <Entry *>PyByteArray_AS_STRING(self.matrix) + item.entry
                entry.value = self.added(entry.value, value)
                self.repeated.append(self.columns.names[column])
            else:
                item.entry = len(self.matrix) // sizeof(Entry)
                add_entry(self.matrix, row, column, value, line)
            if self.next.mark in "*^":
                raise self.fault(self.next.line, "a quadratic term belongs between [ and ] / 2")
            if self.next.kind != SIGN:
                return constant

    cdef products(self, double outer, int64_t line):
        """They are stored as the coefficients of twice the quadratic part."""
        cdef Py_ssize_t first = len(self.hessian) // sizeof(Entry), k
        cdef bint is_first = True
        while not self.take_if("]"):
            if not is_first and self.next.kind != SIGN:
                raise self.unexpected("a sign or ]")
            is_first, value = False, outer * self.sign()
            if self.next.kind == NUMBER:
                value *= self.factor()
                self.take_if("*")
            i = j = self.variable()
            if self.take_if("*"):
                j = self.variable()
            elif not self.take_with_two("^"):
                raise self.unexpected("* or ^")
            if value:
                add_entry(self.hessian, min(i, j), max(i, j), value, line)
        if not self.take_with_two("/"):
            for k in range(first, len(self.hessian) // <Py_ssize_t>sizeof(Entry)):
                (<Entry *>PyByteArray_AS_STRING(self.hessian))[k].value *= 2

    cdef bint take_with_two(self, Py_UCS4 mark) except -1:
        cdef bint is_there = self.take_if(mark)
        if is_there and self.expect(NUMBER, "2").value != 2:
            raise self.fault(self.last.line, f"2 is needed after {mark}")
        return is_there

    cdef inline bint is_before_variable(self) except -1:
        """Whether the number just taken is a coefficient, and not a constant before a heading."""
        if self.next.kind != NAME:
            return self.take_if("*")
        return not self.is_heading() or self.next.line == self.last.line and self.heading()[1] == 1

    cdef inline double sign(self) except? 0:
        cdef double sign = 1
        while self.next.kind == SIGN:
            sign *= self.next.value
            self.take()
        return sign

    cdef inline double factor(self) except? -1:
        self.take()
        return self.noted(self.last.value, self.last.span, self.last.line, False)

    cdef inline int variable(self) except -1:
        cdef Token *token = self.expect(NAME, "a variable")
        if token.is_keyword and (name := self.word(token.span)).lower() in (*INFINITIES, "nan"):
            raise self.fault(token.line, "{} stands where a finite number or a variable must", name)
        return self.columns.find(self.source, token.span, True)

    cdef double number(self) except? -1:
        """A signed number, which may be infinite."""
        cdef double sign = self.sign()
        if self.is_infinity(self.next):
            self.take()
            return sign * INFINITY
        self.expect(NUMBER, "a number")
        return sign * self.noted(self.last.value, self.last.span, self.last.line, True)

    cdef Sides left_side(self) except *:
        """What ``3 <=`` says of the terms that follow it."""
        while self.next.kind == SIGN == self.second.kind:
            self.second.value *= self.next.value
            self.take()
        cdef Token *value = self.second if self.next.kind == SIGN else self.next
        cdef Token *after = self.third if self.next.kind == SIGN else self.second
        if after.kind != COMPARISON or not (value.kind == NUMBER or self.is_infinity(value)):
            return Sides(0, -INFINITY, INFINITY)
        side = self.number()
        cdef int mirrored = <int>self.expect(COMPARISON, "a comparison").value
        return Sides(LOWER * (mirrored != LOWER) + UPPER * (mirrored != UPPER), side, side)

    cdef int right_side(self, Sides *sides) except -1:
        if sides.stated and self.next.kind != COMPARISON:
            return 0
        cdef int stated = <int>self.expect(COMPARISON, "a sign or a comparison").value
        side = self.number()
        if sides.stated and sides.stated + stated != LOWER + UPPER:
            raise self.fault(self.last.line, "the two comparisons must point the same way")
        sides.stated |= stated
        sides.lower = side if stated & LOWER else sides.lower
        sides.upper = side if stated & UPPER else sides.upper
        return 0


cdef inline void limit(Item *item, Sides sides, int64_t line) noexcept:
    if sides.stated & LOWER:
        item.lower, item.lower_line = sides.lower, line
    if sides.stated & UPPER:
        item.upper, item.upper_line = sides.upper, line
