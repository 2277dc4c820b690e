# What both readers fill: the rows, the columns and the entries of matrices. Each is a bytearray of
# records, which NumPy views as ITEM or ENTRY.

cdef struct Span:
    Py_ssize_t start, stop

cdef struct Item:  # a row or a column
    uint32_t key  # the name's hash
    bint is_listed  # in an LP file, whether the column stands under Bounds or the like
    int64_t entry  # and its latest entry
    double lower, upper
    int64_t lower_line, upper_line  # 0 where the file does not state it

cdef struct Entry:
    int row, column
    double value
    int64_t line

ITEM = np.dtype([
    ("key", "u4"), ("is_listed", "i4"), ("entry", "i8"),
    ("lower", "f8"), ("upper", "f8"), ("lower_line", "i8"), ("upper_line", "i8"),
])
ENTRY = np.dtype([("row", "i4"), ("column", "i4"), ("value", "f8"), ("line", "i8")])
cdef Span BLANK = Span(0, 0)
cdef uint64_t SEED = <uint64_t><int64_t>hash("names")  # so that no file can be made to collide


cdef inline void *one_more(bytearray records, Py_ssize_t size) except NULL:
    PyByteArray_Resize(records, len(records) + size)
    return PyByteArray_AS_STRING(records) + len(records) - size


cdef inline int add_entry(bytearray entries, int i, int j, double value, int64_t line) except -1:
    (<Entry *>one_more(entries, sizeof(Entry)))[0] = Entry(i, j, value, line)
    return 0


cdef class Axis:
    """The rows or the columns, numbered in order of appearance and found by a hash table."""

    cdef readonly list names
    cdef readonly bytearray records
    cdef double default_lower
    cdef int[::1] slots  # a name's number plus 1

    def __init__(self, double default_lower):
        self.names, self.records, self.default_lower = [], bytearray(), default_lower
        self.slots = np.zeros(1024, np.intc)

    cdef inline Item *item(self, Py_ssize_t number) noexcept:
        return <Item *>PyByteArray_AS_STRING(self.records) + number

    def numbers(self, list texts not None, int place):
        """Those of the words at this place in each text, or -1."""
        cdef Span span
        found = []
        for text in texts:
            span.stop = 0
            for _ in range(place + 1):
                span.start = blanks_end(characters(text), span.stop)
                span.stop = word_end(characters(text), span.start)
            found.append(self.find(text, span))
        return found

    cdef inline int append(self, str name, uint32_t key) except -1:
        cdef Item item = Item(key, False, -1, self.default_lower, INFINITY, 0, 0)
        (<Item *>one_more(self.records, sizeof(Item)))[0] = item
        self.names.append(name)
        return len(self.names) - 1

    cdef inline int find(self, str source, Span name, bint adds=False) except -2:
        """The name's number, or -1."""
        if PyUnicode_KIND(source) > 1:  # alone, the name may take fewer bytes
            source, name = source[name.start:name.stop], Span(0, name.stop - name.start)
        cdef Text text = characters(source)
        cdef const uint8_t *data = <const uint8_t *>text.data + name.start
        cdef Py_ssize_t length = name.stop - name.start, at
        cdef uint32_t key = hashed(data, length * text.size), mask = self.slots.shape[0] - 1
        cdef uint32_t slot = key & mask
        while (at := self.slots[slot] - 1) >= 0:
            if self.item(at).key == key:
                known = <str>self.names[at]
                if len(known) == length and PyUnicode_KIND(known) == text.size:
                    if not memcmp(PyUnicode_DATA(known), data, length * text.size):
                        return at
            slot = (slot + stride(key)) & mask
        if not adds:
            return -1
        cdef int number = self.append(source[name.start:name.stop], key)
        self.slots[slot] = number + 1
        if 4 * <uint64_t>number > mask:
            self.slots = np.zeros(8 << int(number).bit_length(), np.intc)
            mask = self.slots.shape[0] - 1
            for at in range(number + 1):
                slot = (key := self.item(at).key) & mask
                while self.slots[slot]:
                    slot = (slot + stride(key)) & mask
                self.slots[slot] = at + 1
        return number


cdef inline uint32_t hashed(const uint8_t *name, Py_ssize_t size) noexcept:
    """Names that count up, as x(17) and x(18) do, get nearby slots and so share the cache."""
    cdef uint64_t key = SEED, word = 0, ending = 0, whole = 0
    cdef Py_ssize_t at = 0, stem = max(size - 3, 0)
    while at + 8 <= stem:
        memcpy(&word, name + at, 8)
        key, at = mixed(key ^ word), at + 8
    for at in range(at, stem):
        word = word << 8 | name[at]
    for at in range(stem, size):
        ending, whole = 10 * ending + name[at], whole << 8 | name[at]
    ending += mixed(whole) >> 56 << 24  # tells apart the endings that share a slot
    return (mixed(mixed(key ^ word)) >> 32) + ending


cdef inline uint32_t stride(uint32_t key) noexcept:
    return mixed(key) >> 32 | 1


cdef inline uint64_t mixed(uint64_t key) noexcept:
    return (key ^ key >> 32) * 0x9E3779B97F4A7C15ULL  # 2^64 over the golden ratio


cdef class Reader:
    """Fills `contents` from a text that holds no zero."""

    cdef readonly object contents
    cdef readonly int64_t line
    cdef readonly dict comments  # by line
    cdef str source
    cdef Text text
    cdef Axis rows, columns
    cdef bytearray matrix, hessian

    def __init__(self, str source not None, contents):
        self.source, self.text, self.contents = source, characters(source), contents
        self.rows, self.columns = contents.rows, contents.columns
        self.matrix, self.hessian = contents.matrix, contents.hessian
        self.comments = {}

    cdef inline str word(self, Span span):
        return self.source[span.start:span.stop]

    cdef inline double noted(self, double value, Span span, int64_t line, bint is_side) except? -1:
        if fabs(value) >= 2.0 ** 53 and not (is_side and span.stop - span.start < 16):
            self.contents.note_large(value, self.word(span), line, is_side)
        return value
