# `make docs` builds the manual. Its hooks put each page at its path in the repository, so links work in both.
site_name: readroom
site_dir: build/site
use_directory_urls: false # so that the site also opens from a folder
hooks: [docs/mkdocs_hooks.py]

nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - docs/events.md
      - docs/people.md
      - docs/input.md
      - docs/conversation.md
      - docs/dashboard.md
      - docs/ros.md
      - docs/analysis.md
      - docs/training.md
      - demos/README.md
  - Shipping:
      - docs/deployment.md
      - docs/hardware.md
      - docs/privacy.md
      - docs/model-card.md
  - docs/reference.md
  - docs/measurements.md
  - CHANGELOG.md
  - CONTRIBUTING.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the default would be fetched from Google by each reader
  features: [navigation.sections, content.code.copy, search.highlight]

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, { toc: { permalink: true, toc_depth: 3 } }]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [sdk]
          options:
            extensions: [docs/mkdocs_hooks.py:FencedExamples]
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            show_signature_annotations: true
            show_attribute_values: false
            members_order: source
            filters: ["!^_"]
