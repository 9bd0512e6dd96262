site_name: countwalk
site_description: Approximate counting and sampling with Markov chains, with error bars that hold
copyright: MIT licence, the countwalk authors
strict: true
use_directory_urls: false # so that the site can be read from a folder

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

extra_css: [manual.css]

nav:
  - Start: index.md
  - Usage: usage.md
  - Guarantees: guarantees.md
  - Problems:
      - Independent sets and matchings: graphs.md
      - Linear extensions: linear-extensions.md
      - Polytopes: polytopes.md
      - Convex bodies: convex-bodies.md
      - Knapsacks: knapsack.md
      - Permanents: permanents.md
      - CNF formulas: cnf.md
      - DNF formulas: dnf.md
      - Markov chains: chains.md
      - Your own problems: extending.md
  - Input and output:
      - Graph and poset files: formats.md
      - Polytope files: polytope-files.md
      - Samples: samples.md
      - Plots: plots.md
  - Large jobs:
      - Scaling: scaling.md
      - GPUs: gpu.md
      - Limits: limits.md
  - Methods:
      - The exact method: exact.md
      - Proofs for walks: proof.md
      - Proofs for bounded weights: bounded.md
      - Textbook algorithms: textbook.md
      - Textbook theory: theory.md
  - Measurements:
      - Calibration: calibration.md
      - Benchmarks: benchmarks.md
  - Reference:
      - API: api.md
      - Architecture: architecture.md

exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: null
            extensions: [docs/docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
