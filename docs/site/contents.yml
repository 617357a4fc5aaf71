root: README
subtrees:
  - caption: Guides
    entries:
      - file: docs/guides/first-solve
      - file: docs/guides/larger-than-memory
      - file: docs/guides/fit
      - file: docs/guides/implicit-stepper
      - file: docs/python
      - file: docs/scipy
      - file: docs/pytorch
      - file: docs/integration
      - file: docs/lapack
  - caption: Reference
    entries:
      - file: docs/names
      - file: docs/command
      - file: docs/files
      - file: docs/library
      - file: docs/python-reference
      - file: docs/accuracy
      - file: docs/products
      - file: docs/cholesky
      - file: docs/least-squares
      - file: docs/out-of-core
      - file: docs/batched
      - file: docs/models
      - file: docs/ode
      - file: docs/cells
      - file: docs/performance
  - caption: Python API
    entries:
      - glob: docs/site/python/*
  - caption: C API
    entries:
      - glob: include/stria/*
      - glob: src/*/include/stria/*
      - glob: src/*/*/include/stria/*
  - caption: File specifications
    entries:
      - file: docs/factor-file
      - file: docs/cells-file
  - caption: The project
    entries:
      - file: CHANGELOG
      - file: CONTRIBUTING
      - file: docs/architecture
