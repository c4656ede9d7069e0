from setuptools import Extension, setup

setup(name="steps", ext_modules=[Extension("steps", ["steps.c"])])
