def fee(n):
    return n + 1


def is_big(n):
    return n > 9
