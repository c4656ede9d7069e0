#include <Python.h>

static inline long cost(long grams)
{
    if (grams <= 100)
        return 80;
    return grams + 50;
}
