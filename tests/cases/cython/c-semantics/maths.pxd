cdef inline int doubled(int count) noexcept nogil:
    return count + count
