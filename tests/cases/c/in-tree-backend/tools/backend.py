from setuptools import build_meta


def get_requires_for_build_wheel(config_settings=None):
    return ["six", *build_meta.get_requires_for_build_wheel(config_settings)]


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    import six

    assert six.PY3
    return build_meta.build_wheel(wheel_directory, config_settings, metadata_directory)
