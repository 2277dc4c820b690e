# The bounds at a node, and bound propagation. Each change goes into the log as a refuted branch.


@cython.final
cdef class Log:
    """A tree's steps in preorder, with the rows that they name."""

    cdef readonly Store steps, multipliers, forms
    cdef readonly Py_ssize_t objective
    cdef public double weakest  # the least bound of a leaf

    def __init__(self, objective):
        self.steps, self.multipliers, self.forms = Store(), Store(), Store()
        self.objective, self.weakest = objective, INFINITY

    cpdef int branch(self, Py_ssize_t line, int sign, double value) except -1:
        self.steps.push(sign * (line + 1), value)

    cpdef int leaf(self, Py_ssize_t index) except -1:
        self.steps.push(0, index)


cdef class Domain:
    """The limits of the variables and rows that are left at the root.

    Variable n + i is the activity of row i. `part` is a `Part` of solving/integer/root.py.
    """

    cdef Py_ssize_t m, n, originals, queued, changes
    cdef object pulse
    cdef list kept
    cdef Log log
    cdef readonly Store trail  # the bounds that `undo` puts back
    cdef Sparse rows, columns
    cdef Py_ssize_t *line
    cdef Py_ssize_t *is_whole
    cdef Py_ssize_t *queue  # of rows to propagate, followed by a mark for each
    cdef double *lower
    cdef double *upper
    cdef double *slop  # what a row's limits may be off by

    def __init__(self, part, Log log, pulse):
        self.kept = kept = []
        (self.m, self.n), self.originals = part.rows.shape, part.originals
        self.log, self.pulse, self.trail = log, pulse, Store()
        self.rows, self.columns = sparse_of(kept, part.rows), sparse_of(kept, part.rows.tocsc())
        self.line, self.is_whole = ints(kept, part.lines), ints(kept, part.is_whole)
        self.lower, self.upper = floats(kept, part.lower), floats(kept, part.upper)
        self.slop, self.queue = floats(kept, part.slop), ints(kept, np.zeros(2 * self.m))

    def limits(self):
        size = self.n + self.m
        return copy_of(self.lower, size), copy_of(self.upper, size)

    def presolve(self):
        """Propagate every row, for continuous variables too. False if that closes the node."""
        cdef Py_ssize_t i
        for i in range(self.originals):
            self.enqueue(i)
        return self.propagate(True)

    cdef bint propagate(self, bint continuous) except -1:
        """Narrow the bounds by the rows in the queue. False if that closes the node."""
        cdef Py_ssize_t i, turns = 0
        cdef bint is_open = True
        while self.queued:
            self.queued -= 1
            i, turns = self.queue[self.queued], turns + 1
            self.queue[self.m + i] = False
            if is_open and turns < 100 + (30 if continuous else 3) * self.m:
                is_open = self.imply(i, 1, continuous) and self.imply(i, -1, continuous)
        return is_open

    cdef bint imply(self, Py_ssize_t i, int sign, bint continuous) except -1:
        """By ``sign * row <= side``."""
        cdef double side = self.upper[self.n + i] if sign > 0 else -self.lower[self.n + i]
        cdef double a, term, limit, width, size = fabs(side), slack = side, widest = 0
        cdef Py_ssize_t e, j, infinite = 0, leaf = -1
        cdef Sparse rows = self.rows
        cdef bint is_long = rows.start[i + 1] - rows.start[i] > 60  # its leaves would bloat a proof
        if side == INFINITY:
            return True
        for e in range(rows.start[i], rows.start[i + 1]):
            j, a = rows.index[e], sign * rows.value[e]
            term = a * (self.lower[j] if a > 0 else self.upper[j])
            widest = max(widest, fabs(a) * (self.upper[j] - self.lower[j]))
            if term == -INFINITY:
                infinite += 1
            else:
                slack, size = slack - term, size + fabs(term)
        slack += self.slop[i] + (1e-12 + 2 * DBL_EPSILON * self.n) * size + 1e-30
        if slack < 0 and not infinite:
            self.log.multipliers.push(self.line[self.n + i], -sign)
            self.log.leaf(self.log.multipliers.close())
            return False
        for e in range(rows.start[i], rows.start[i + 1] if infinite < 2 and widest > slack else 0):
            j, a = rows.index[e], sign * rows.value[e]
            term = a * (self.lower[j] if a > 0 else self.upper[j])
            width = self.upper[j] - self.lower[j]
            if (term == -INFINITY) != infinite or not (continuous or self.is_whole[j]):
                continue
            limit = (slack + (0 if infinite else term)) / fabs(a)  # on x or on -x
            term = self.upper[j] if a > 0 else -self.lower[j]
            if self.is_whole[j]:
                limit = floor(limit + 1e-9) + 1
            elif term < INFINITY and (
                is_long or term - limit < 1e-9 + 0.01 * min(width, 1 + fabs(term))
            ):
                continue
            if limit <= term and fabs(limit) < 1e14:
                if leaf < 0:
                    self.log.multipliers.push(self.line[self.n + i], -sign)
                    leaf = self.log.multipliers.close()
                self.refute(j, -1 if a > 0 else 1, limit if a > 0 else -limit, leaf)
        return True

    cdef int refute(self, Py_ssize_t j, int sign, double value, Py_ssize_t leaf) except -1:
        """Branch, close the first child, and go on in the second."""
        self.log.branch(self.line[j], sign, value)
        self.log.leaf(leaf)
        self.narrow(j, -sign, value + sign * self.is_whole[j])

    cdef int narrow(self, Py_ssize_t j, int sign, double value) except -1:
        cdef double *bound = (self.upper if sign > 0 else self.lower) + j
        cdef Py_ssize_t e
        self.changes += 1
        if not self.changes % 4096:
            self.pulse()
        self.trail.push(2 * j + (sign > 0), bound[0])
        bound[0] = value
        for e in range(self.columns.start[j], self.columns.start[j + 1]):
            if self.columns.index[e] < self.originals:
                self.enqueue(self.columns.index[e])

    cdef void enqueue(self, Py_ssize_t i) noexcept:
        if not self.queue[self.m + i]:
            self.queue[self.queued], self.queue[self.m + i] = i, True
            self.queued += 1

    cdef void undo(self, Py_ssize_t mark) noexcept:
        cdef Py_ssize_t t
        cdef double *bounds
        for t in range(self.trail.size - 1, mark - 1, -1):
            bounds = self.upper if self.trail.index[t] % 2 else self.lower
            bounds[self.trail.index[t] // 2] = self.trail.value[t]
        self.trail.size = mark
