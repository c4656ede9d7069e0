static PyObject *py_cost(PyObject *self, PyObject *n) { return PyLong_FromLong(cost(PyLong_AsLong(n))); }

static PyMethodDef methods[] = {
    {"cost", py_cost, METH_O},
    {NULL},
};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "postage", NULL, -1, methods};

PyMODINIT_FUNC PyInit_postage(void) { return PyModule_Create(&module); }
