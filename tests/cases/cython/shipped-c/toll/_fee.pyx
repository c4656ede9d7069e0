def fee(int axles):
    cdef int base = 2 * axles
    return base + (axles > 2)
