#include "binding.h"

static int add_methods(PyObject *module)
{
    PyMethodDef *const tables[] = {
        context_methods, view_methods,   dense_methods, cholesky_methods, lstsq_methods,
        batched_methods, source_methods, model_methods, ode_methods,      cells_methods};

    for (size_t i = 0; i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return -1;
    return PyModule_AddStringConstant(module, "version", stria_version());
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "stria._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);

    if (module && add_methods(module) < 0)
        Py_CLEAR(module);
    return module;
}
