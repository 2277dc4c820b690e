# instructions: plain
"""The loops over the characters and records of LP and MPS files.

What happens only a few times in a file is left to the subclasses in `psvopt.formats.models`.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport (
    PyUnicode_AsUTF8AndSize, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ,
)
from libc.math cimport INFINITY, NAN, fabs, floor, fma, isnan, llrint, log10, signbit
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memmove

from fractions import Fraction

import numpy as np

cdef struct Text:  # the characters of a str, which end with a zero
    const void *data
    int size  # of each, in bytes


cdef inline Text characters(str text) noexcept:
    return Text(PyUnicode_DATA(text), PyUnicode_KIND(text))


cdef inline Py_UCS4 char_at(Text text, Py_ssize_t at) noexcept:
    return PyUnicode_READ(text.size, <void *>text.data, at)


cdef inline Py_ssize_t blanks_end(Text text, Py_ssize_t at) noexcept:
    while (c := char_at(text, at)) == " " or (not " " < c < 128 and c != "\n" and c.isspace()):
        at += 1
    return at


cdef inline Py_ssize_t word_end(Text text, Py_ssize_t at) noexcept:
    while " " < (c := char_at(text, at)) < 128 or not (c == 0 or c.isspace()):
        at += 1
    return at


include "model_numerals.pxi"
include "model_tables.pxi"
include "model_mps.pxi"
include "model_lp.pxi"

cdef enum:
    BLOCK = 65536  # bytes are handed on once there are as many
    WIDTH = 100
    FIRST_NUMBER = 5  # in a template, the bytes from 1 stand for texts, and from this for numbers


def fill(write, list templates, const uint8_t[:, ::1] applies, list texts,
         const int[:, ::1] choices, const double[:, ::1] numbers):
    """For each record, write the templates that apply to it. A long line breaks between two."""
    cdef bytearray buffer = bytearray(2 * BLOCK)
    cdef char *out = buffer
    cdef const char *text
    cdef Py_ssize_t size = 0, column = 0, record, k, start, length
    cdef uint8_t byte
    for record in range(applies.shape[1]):
        for k in range(applies.shape[0]):
            if not applies[k, record]:
                continue
            start = size
            for byte in <bytes>templates[k]:
                if byte >= b"\n":
                    out[size] = byte
                    size += 1
                elif byte >= FIRST_NUMBER:
                    size += put_numeral(out + size, numbers[byte - FIRST_NUMBER, record])
                else:
                    with cython.boundscheck(True):
                        word = (<list>texts[byte - 1])[choices[byte - 1, record]]
                    text = PyUnicode_AsUTF8AndSize(word, &length)
                    if length > BLOCK // 16:
                        raise ValueError("a name is too long to write")
                    memcpy(out + size, text, length)
                    size += length
            length = size - start - (out[size - 1] == b"\n")
            if column and length and column + length > WIDTH:
                memmove(out + start + 3, out + start, size - start)
                memcpy(out + start, b"\n  ", 3)
                start, size, column = start + 1, size + 3, 0
            column = 0 if out[size - 1] == b"\n" else column + size - start
            if size >= BLOCK:
                write(out[:size])
                size = 0
                PyErr_CheckSignals()
    write(out[:size])
