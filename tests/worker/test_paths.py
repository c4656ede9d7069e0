import os

import pytest
from mutascope_worker.boot import project_file, relocate
from mutascope_worker.failures import is_from_a_check, is_test_code
from mutascope_worker.identity import places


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


def test_no_relative_path_is_the_projects_once_the_working_folder_is_gone(tmp_path, monkeypatch):
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert project_file("<string>") is None


def test_test_code_is_told_by_its_name_or_folder():
    assert all(map(is_test_code, ["test_a.py", "a_test.py", "src/conftest.py", "src/tests/helpers.py"]))
    assert not any(map(is_test_code, ["contest.py", "src/a.py", "latest/a.py"]))


@pytest.mark.parametrize(("name", "is_a_check"), [("shop", False), ("test_shop", True), ("checks", True)])
def test_an_assert_is_a_check_only_in_test_code(load, name, is_a_check):
    with pytest.raises(AssertionError) as caught:
        load("def run():\n    assert False\n", name).run()
    assert is_from_a_check(caught.value, "checks.py") == is_a_check


def test_tests_are_matched_by_id_and_only_then_by_their_place_in_their_function():
    traced = ["t.py::a[x]", "t.py::a[y]", "t.py::b[0x1]", "t.py::b[0x2]", "t.py::c"]
    found = ["t.py::a[y]", "t.py::a[new]", "t.py::a[x]", "t.py::b[0x8]", "t.py::b[0x9]", "t.py::d"]
    assert places(found, traced) == [1, None, 0, 2, 3, None]
