from uuid import uuid4

import pytest

import shop


@pytest.fixture(scope="module")
def rows():
    return {}


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


def test_validate():
    assert shop.validate({"id": 1}) == ["name"]


def test_newest(rows):
    name = uuid4().hex
    shop.add(rows, name)
    assert shop.newest(rows) == name


def test_register():
    shop.register("Ab")


def test_export(root):
    assert shop.export(root).is_dir()


def test_registered():
    assert shop.register("Ab") == shop.slug("Ab")
