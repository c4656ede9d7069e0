# Runs the Action on the example project.
name: action
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  mutascope:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: { fetch-depth: 2 }
      - uses: actions/setup-python@v6
        with: { python-version: "3.12" }
      - run: pip install pytest setuptools ./example
      - uses: ./
        with:
          working-directory: example
