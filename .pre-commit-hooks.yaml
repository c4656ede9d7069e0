# `system`, because the tests need the project's own environment, and not one that pre-commit makes.
- id: mutascope
  name: mutascope
  description: Mutation-test the lines and tests that this commit changes.
  language: system
  entry: mutascope run --since HEAD
  args: [--fail-on-survivors]
  types_or: [python, c, c++, rust, cython]
  pass_filenames: false
  stages: [pre-commit]
