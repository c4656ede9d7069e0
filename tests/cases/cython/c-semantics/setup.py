from Cython.Build import cythonize
from setuptools import setup

setup(name="orchard", ext_modules=cythonize("orchard.pyx", compiler_directives={"cdivision": True}))
