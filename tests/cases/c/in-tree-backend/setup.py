from setuptools import Extension, setup

setup(packages=[], ext_modules=[Extension("steps", ["steps.c"])])
