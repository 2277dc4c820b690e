# Arrays as pointers, and sparse vectors and rows that grow.

cdef struct Sparse:
    Py_ssize_t *start
    Py_ssize_t *index
    double *value


cdef double *floats(list kept, values) except NULL:
    """A copy, which lives as long as `kept`. One spare entry keeps it from being empty."""
    cdef double[::1] copy = np.empty(len(values) + 1)
    copy.base[:len(values)] = values
    kept.append(copy)
    return &copy[0]


cdef Py_ssize_t *ints(list kept, values) except NULL:
    cdef Py_ssize_t[::1] copy = np.empty(len(values) + 1, np.intp)
    copy.base[:len(values)] = values
    kept.append(copy)
    return &copy[0]


cdef double *zeros(list kept, Py_ssize_t size) except NULL:
    return floats(kept, np.zeros(size))


cdef object copy_of(double *values, Py_ssize_t size):
    return np.array(<double[:size + 1]> values)[:size]


cdef Sparse sparse_of(list kept, matrix) except *:
    return Sparse(ints(kept, matrix.indptr), ints(kept, matrix.indices), floats(kept, matrix.data))


@cython.final
cdef class Vector:
    """A dense vector that lists the entries in use."""

    cdef Py_ssize_t count
    cdef double *at
    cdef Py_ssize_t *used
    cdef list kept

    def __init__(self, size):
        self.kept = []
        self.at, self.used = zeros(self.kept, size), ints(self.kept, np.zeros(size))

    cdef inline void add(self, Py_ssize_t k, double value) noexcept:
        if self.at[k] == 0:
            self.used[self.count] = k
            self.count += 1
        self.at[k] = (self.at[k] + value) or 1e-300

    cdef inline double entry(self, Py_ssize_t k) noexcept:
        """A sum that has cancelled stays listed, as a tiny number."""
        return self.at[k] if fabs(self.at[k]) > 1e-200 else 0

    cdef void add_row(self, Sparse rows, Py_ssize_t i, double factor) noexcept:
        cdef Py_ssize_t e
        for e in range(rows.start[i], rows.start[i + 1]):
            self.add(rows.index[e], factor * rows.value[e])

    cdef void clear(self) noexcept:
        while self.count:
            self.count -= 1
            self.at[self.used[self.count]] = 0


@cython.final
cdef class Store:
    """The arrays of a CSR matrix, whose last row is still open."""

    cdef readonly Py_ssize_t size, count
    cdef Py_ssize_t *start
    cdef int32_t *index
    cdef double *value
    cdef Py_ssize_t room, row_room
    cdef object starts, indices, values

    def __cinit__(self):
        self.starts = np.zeros(1, np.intp)
        self.indices, self.values = np.zeros(0, np.int32), np.zeros(0)
        self.grow()

    cdef int grow(self) except -1:
        if self.count + 2 >= self.row_room:
            self.row_room = 2 * self.count + 64
            self.starts.resize(self.row_room, refcheck=False)
        if self.size == self.room:
            self.room = 3 * self.size // 2 + 1024
            self.indices.resize(self.room, refcheck=False)
            self.values.resize(self.room, refcheck=False)
        cdef Py_ssize_t[::1] starts = self.starts
        cdef int32_t[::1] indices = self.indices
        cdef double[::1] values = self.values
        self.start, self.index, self.value = &starts[0], &indices[0], &values[0]

    cpdef inline int push(self, Py_ssize_t index, double value) except -1:
        if self.size == self.room:
            self.grow()
        self.index[self.size], self.value[self.size] = index, value
        self.size += 1

    cpdef Py_ssize_t close(self) except -1:
        """End the open row, and give its number."""
        if self.count + 2 >= self.row_room:
            self.grow()
        self.count += 1
        self.start[self.count] = self.size
        return self.count - 1

    cpdef void truncate(self, Py_ssize_t count) noexcept:
        self.count, self.size = count, self.start[count]

    def arrays(self, Py_ssize_t first=0):
        """Copies of the values, indices and starts of the closed rows from `first` on."""
        part = slice(self.start[first], self.start[self.count])
        starts = self.starts[first:self.count + 1] - part.start
        return self.values[part].copy(), self.indices[part].copy(), starts
