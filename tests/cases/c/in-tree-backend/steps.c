#include <Python.h>

static PyObject *py_next(PyObject *self, PyObject *n)
{
    return PyLong_FromLong(PyLong_AsLong(n) + 3);
}

static PyMethodDef methods[] = {{"next", py_next, METH_O}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "steps", NULL, -1, methods};

PyMODINIT_FUNC PyInit_steps(void) { return PyModule_Create(&module); }
