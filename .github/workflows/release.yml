# Builds a wheel for each system, and has each judge some projects with known answers. It publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  all-tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "3.12" }
      - run: cargo test --workspace --locked -- --include-ignored
  wheel:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest, windows-11-arm]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: { python-version: "3.12" }
      - uses: PyO3/maturin-action@v1
        with: { args: --release --locked --out dist, manylinux: "2_28", rust-toolchain: "1.95.0" }
      - run: pip install pytest && pip install --no-deps dist/*.whl
        shell: bash
      - run: .ci/try-installed
        shell: bash
      - uses: actions/upload-artifact@v4
        with: { name: "wheel-${{ matrix.system }}", path: dist }
