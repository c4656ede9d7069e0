from setuptools import Extension, setup

setup(ext_modules=[Extension("parcels._measure", ["src/parcels/_measure.c"])])
