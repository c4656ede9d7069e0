# cython: language_level=3
"""Trees and their fruit."""
from __future__ import annotations

cimport cython
from libc.stdlib cimport calloc, free
from maths cimport doubled

include "weather.pxi"

ctypedef unsigned int count_t

ctypedef fused amount:
    int
    double

cdef struct Plot:
    int rows
    double width

cdef enum Season:
    SPRING, AUTUMN


cdef inline count_t crates(count_t apples, count_t size) noexcept nogil:
    cdef:
        count_t whole = apples // size, spare = apples % size
        bint partial = spare > 0
    return whole + <count_t>partial


cdef Plot plot(int rows):
    return Plot(rows, rows * 2.5)


cdef Season season(int month) except *:
    return SPRING if month < 7 else AUTUMN


cdef amount halve(amount whole):
    if amount is int:
        return whole >> 1
    return whole / 2


cdef class Basket:
    cdef int *weights
    cdef readonly int size

    def __cinit__(self, int size=3):
        self.size = size
        self.weights = <int *>calloc(size, sizeof(int))

    def __dealloc__(self):
        free(self.weights)

    cpdef bint is_full(self, int apples): return apples >= self.size

    @property
    def room(self):
        return self.size - 1

    def each(self):
        cdef int at
        for at in range(self.size - 1):
            yield self.weights[at]
        else:
            yield None


def crates_for(count_t apples):
    cdef count_t needed
    with nogil:
        needed = crates(apples, 10U)
    return needed


def area(int rows, int columns):
    cells = rows * columns
    return cells


def wraps(unsigned int left):
    return left - 1 > left


def shares(int debt, int owners):
    return debt // owners


def survey(int rows, int month):
    return plot(rows).rows, season(month), halve(doubled(rows)), is_frosty(month)
