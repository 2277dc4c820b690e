# instructions: plain
"""Finding the rows that repeat earlier ones."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp

import numpy as np


def distinct(const uint64_t[:, ::1] rows):
    """The first copies, and which of those each row equals in all bits. It uses a hash table."""
    cdef Py_ssize_t count = rows.shape[0], width = rows.shape[1], found = 0, i, k
    cdef int bits = int(2 * count + 1).bit_length()
    results = np.empty(count, np.int64), np.empty(count, np.int64)
    cdef int64_t[::1] firsts = results[0], copies = results[1]
    cdef int64_t[::1] table = np.zeros(1 << bits, np.int64)  # a row's number plus 1
    cdef uint64_t key
    with nogil:
        for i in range(count):
            key = 0
            for k in range(width):
                key ^= rows[i, k]
                key = (key ^ key >> 32) * 0x9E3779B97F4A7C15ULL  # 2^64 over the golden ratio
            key >>= 64 - bits
            while table[key] and memcmp(&rows[table[key] - 1, 0], &rows[i, 0], 8 * width):
                key = (key + 1) & (table.shape[0] - 1)
            if not table[key]:
                table[key], firsts[found], copies[i] = i + 1, i, found
                found += 1
            copies[i] = copies[table[key] - 1]
    return results[0][:found], results[1]
