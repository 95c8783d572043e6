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
  - index.md
  - install.md
  - Focus stacks:
      - stacking.md
      - dust.md
      - refine.md
      - viewer.md
      - microscopy.md
      - heights.md
      - files.md
  - Infrared:
      - thermal.md
      - thermal-files.md
      - rigs.md
  - Scores:
      - scoring.md
      - refocus.md
      - conventions.md
      - bench.md
  - The papers:
      - bs-qebif.md
      - quality-network.md
      - baselines.md
      - tbc.md
      - validation.md
      - loss.md
      - detector-study.md
  - Reference:
      - reference/commands.md
      - reference/methods.md
      - reference/python.md
  - development.md
