site_name: submod-dpm
strict: true
use_directory_urls: false
exclude_docs: |
  __pycache__/
  draw_*.py
  command_help.py
hooks: [docs/command_help.py]
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 2
            merge_init_into_class: true
            separate_signature: true
            show_source: false
            show_bases: false
            filters: ["!^_"]
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              warn_missing_types: false
nav:
  - index.md
  - install.md
  - Coverage problems:
      - coverage-guide.md
      - siting.md
      - rows.md
      - networks.md
      - functions.md
      - maximizers.md
      - minimize.md
      - constraints.md
      - optimum.md
      - adaptive.md
      - submod-command.md
  - Detection:
      - detection-guide.md
      - training.md
      - counting.md
      - hog-training.md
      - review.md
      - video.md
      - selection.md
      - raw-boxes.md
      - pictures.md
      - dpm-command.md
  - The thesis:
      - proofs.md
      - thesis.md
      - methods.md
      - graphs.md
      - policies.md
      - hough.md
  - Reference:
      - glossary.md
      - api.md
      - reference/submod.md
      - reference/dpm.md
      - reference/bridge.md
      - formats.md
      - models.md
      - architecture.md
      - benchmarks.md
