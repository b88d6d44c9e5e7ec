# In a real project this is .github/workflows/tests.yml.
on: [push]
jobs:
  test:
    strategy:
      matrix:
        include:
          - {name: premerge, paths: tests/unit tests/e2e/test_serve.py::test_boot, marks: not slow}
          - {name: nightly-2, paths: tests/e2e, marks: nightly and cards(count=2)}
          - {name: nightly-8, paths: tests/e2e, marks: nightly and cards(count=8)}
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: pytest ${{ matrix.paths }} -m "${{ matrix.marks }}"
