from setuptools import Extension, setup

setup(name="toll", packages=["toll"], ext_modules=[Extension("toll._fee", ["toll/_fee.c"])])
