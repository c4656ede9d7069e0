"""Prints what the controller needs to know of the user's interpreter."""

import sys

# The project's folder is first on the path, and may have a `json.py` of its own.
sys.path = [folder for folder in sys.path if folder]

import getpass  # noqa: E402
import importlib.util  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import site  # noqa: E402
import sysconfig  # noqa: E402


def system_proxies() -> str | None:
    """What macOS has for them, as JSON. Asking for that starts threads, and crashes a fork."""
    if importlib.util.find_spec("_scproxy") is None:
        return None
    system = importlib.import_module("_scproxy")
    return json.dumps([system._get_proxies(), system._get_proxy_settings()])


def user() -> str:
    """As pytest has it."""
    try:
        return getpass.getuser()
    except (ImportError, OSError, KeyError):
        return "unknown"


folders = [*site.getsitepackages(), site.getusersitepackages()]
threading = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
launchers = [
    os.path.join(sysconfig.get_path("stdlib"), "venv", "scripts", "nt", name)
    for name in (f"venvlauncher{threading}.exe", "python.exe")
]
site_packages = f"lib/python{sys.version_info[0]}.{sys.version_info[1]}{threading}/site-packages"
description = {
    "executable": sys.executable,
    "version": sys.version_info[:2],
    "build": sys.version,
    "base_executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "launcher": next(filter(os.path.exists, launchers), None) if os.name == "nt" else None,
    "prefix": sys.prefix,
    "scripts": sysconfig.get_path("scripts"),
    "site_folders": [folder for folder in sys.path if folder in folders],
    "site_in_environment": "Lib/site-packages" if os.name == "nt" else site_packages,
    "system_proxies": system_proxies(),
    "user": user(),
    "has_pytest": importlib.util.find_spec("pytest") is not None,
    "has_pytest_django": importlib.util.find_spec("pytest_django") is not None,
}
print("\n" + json.dumps(description))
