#include <Python.h>

static long round_up(long grams)
{
    return (grams + 499) / 500 * 500;
}

static long around(long width, long height)
{
    return 2 * (width + height);
}

static PyObject *billed_grams(PyObject *self, PyObject *args)
{
    long grams;
    return PyArg_ParseTuple(args, "l", &grams) ? PyLong_FromLong(round_up(grams)) : NULL;
}

static PyObject *girth(PyObject *self, PyObject *args)
{
    long width, height;
    return PyArg_ParseTuple(args, "ll", &width, &height) ? PyLong_FromLong(around(width, height)) : NULL;
}

static PyMethodDef methods[] = {
    {"billed_grams", billed_grams, METH_VARARGS},
    {"girth", girth, METH_VARARGS},
    {NULL},
};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_measure", NULL, -1, methods};

PyMODINIT_FUNC PyInit__measure(void)
{
    return PyModule_Create(&module);
}
