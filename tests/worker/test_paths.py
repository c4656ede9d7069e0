import os

import pytest
from mutascope_worker.boot import project_file, relocate
from mutascope_worker.failures import is_from_a_check, is_test_code
from mutascope_worker.inputs import Inputs


def test_paths_in_the_project_move_to_the_copy_and_no_others(workspace):
    root, copy = workspace["root"], workspace["copy"]
    workspace["not_copied"] = [f"{root}/.venv"]
    assert [relocate(root), relocate(f"{root}/src")] == [copy, f"{copy}/src"]
    for path in (f"{root}-other", f"{root}/.venv/lib", "src"):
        assert relocate(path) == path


def test_only_files_of_the_copy_are_the_projects(workspace, monkeypatch):
    copy, site = workspace["copy"], workspace["site"]
    os.symlink(f"{copy}/src", f"{site}/linked")
    monkeypatch.chdir(copy)
    for path in (f"{copy}/src/a.py", f"{copy}/tests/../src/a.py", f"{site}/linked/a.py", "src/a.py"):
        assert project_file(path) == "src/a.py"
    for path in (f"{copy}-other/a.py", f"{site}/a.py", "/usr/a.py", None):
        assert project_file(path) is None


def test_test_code_is_told_by_its_name_or_folder():
    assert all(map(is_test_code, ["test_a.py", "a_test.py", "src/conftest.py", "src/tests/helpers.py"]))
    assert not any(map(is_test_code, ["contest.py", "src/a.py", "latest/a.py"]))


@pytest.mark.parametrize(("name", "is_a_check"), [("shop", False), ("test_shop", True), ("checks", True)])
def test_an_assert_is_a_check_only_in_test_code(load, name, is_a_check):
    with pytest.raises(AssertionError) as caught:
        load("def run():\n    assert False\n", name).run()
    assert is_from_a_check(caught.value, "checks.py") == is_a_check


def test_a_file_is_an_input_unless_the_suite_wrote_it_first():
    inputs = Inputs()
    inputs.audit("open", ("/data/made", "w", os.O_WRONLY | os.O_TRUNC))
    for path in ("/data/made", b"/data/given", 3):
        inputs.audit("open", (path, "r", os.O_RDONLY))
    inputs.audit("os.listdir", ("/data",))
    inputs.audit("subprocess.Popen", ())
    assert (inputs.opened, inputs.listed, inputs.programs) == ({"/data/given"}, {"/data"}, 1)


@pytest.mark.parametrize(("module", "is_an_input"), [("shop", True), ("_pytest.main", False)])
def test_a_walk_is_an_input_unless_it_is_a_search_for_modules_or_tests(module, is_an_input):
    inputs = Inputs()
    walk = eval("lambda: inputs.audit('os.scandir', ('/data',))", {"__name__": "os", "inputs": inputs})
    eval("walk()", {"__name__": module, "walk": walk})
    assert bool(inputs.listed) == is_an_input
