from pathlib import Path

from Cython import Tempita
from Cython.Build import cythonize
from setuptools import setup

Path("scales.pyx").write_text(Tempita.sub(Path("scales.pyx.tp").read_text()))
setup(name="scales", ext_modules=cythonize("scales.pyx"))
