from setuptools import Extension, setup

setup(name="sizes", ext_modules=[Extension("sizes", ["sizes.c"])])
