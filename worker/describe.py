"""Prints what the controller needs to know of the user's interpreter."""

import sys

# The project's folder is first on the path, and may have a `json.py` of its own.
sys.path = [folder for folder in sys.path if folder]

import importlib.util  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import site  # noqa: E402
import sysconfig  # noqa: E402

folders = [*site.getsitepackages(), site.getusersitepackages()]
threading = "t" if "t" in getattr(sys, "abiflags", "") else ""
description = {
    "executable": sys.executable,
    "version": sys.version_info[:2],
    "build": sys.version,
    "base_executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "prefix": sys.prefix,
    "scripts": sysconfig.get_path("scripts"),
    "site_folders": [folder for folder in sys.path if folder in folders],
    "site_in_environment": f"lib/python{sys.version_info[0]}.{sys.version_info[1]}{threading}/site-packages",
    "has_pytest": importlib.util.find_spec("pytest") is not None,
    "has_pytest_django": importlib.util.find_spec("pytest_django") is not None,
}
print("\n" + json.dumps(description))
