import os
import shutil

from setuptools import Extension, setup

os.environ["CC"] = shutil.which("gcc", path=os.defpath)
setup(name="postage", ext_modules=[Extension("postage", ["src/postage.c"])])
