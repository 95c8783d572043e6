# Zensical reads this file. Build with make docs, which writes docs/reference first.
site_name: fuselab
site_description: Fuse images, and measure how good the fusion is
site_dir: build/site
use_directory_urls: false  # so that the built pages open from a folder
strict: true
validation:
  invalid_links: true
  invalid_link_anchors: true
exclude_docs: |
  *.py
  __pycache__/
theme:
  variant: classic
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, toc: {permalink: true}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_source: false
            separate_signature: true
nav:
  - Home: index.md
  - install.md
  - Guides:
      - photography.md
      - microscopy.md
      - thermal.md
      - research.md
  - Focus stacks:
      - viewer.md
      - batches.md
      - editors.md
      - dust.md
      - refine.md
      - heights.md
      - stacking.md
  - Thermal images:
      - rigs.md
      - thermal-methods.md
  - Research:
      - bench.md
      - scoring.md
      - conventions.md
      - refocus.md
      - tbc.md
      - validation.md
      - loss.md
      - detector-study.md
      - bs-qebif.md
      - quality-network.md
      - baselines.md
  - Reference:
      - files.md
      - microscope-files.md
      - thermal-files.md
      - stored-formats.md
      - reference/commands.md
      - reference/methods.md
      - reference/python.md
  - evaluation.md
  - development.md
