# Runs the Action on the example project.
name: action
on: pull_request
permissions:
  contents: read
jobs:
  mutascope:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - run: pip install pytest setuptools ./example
      - uses: ./
        with:
          working-directory: example
