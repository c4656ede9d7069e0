cdef bint is_frosty(int month):
    return not <bint>(month > 2)
