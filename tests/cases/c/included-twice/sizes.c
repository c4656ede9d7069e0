#include <Python.h>
#include "units.c"

#define NUMBER long
#define CLAMP clamp_long
#include "clamp.h"
#undef NUMBER
#undef CLAMP

#define NUMBER short
#define CLAMP clamp_short
#include "clamp.h"

static PyObject *py_all(PyObject *self, PyObject *n)
{
    long value = PyLong_AsLong(n);
    return Py_BuildValue("lhll", clamp_long(value), clamp_short(value), to_feet(value), to_inches(value));
}

static PyMethodDef methods[] = {{"all", py_all, METH_O}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "sizes", NULL, -1, methods};

PyMODINIT_FUNC PyInit_sizes(void) { return PyModule_Create(&module); }
