# `mkdocs build` writes the manual to site/. It loads nothing from the network.
site_name: kafedge
strict: true
use_directory_urls: false
exclude_docs: "*.py*"
hooks: [docs/site_hooks.py]
extra_css: [site.css]
validation: { omitted_files: warn, unrecognized_links: warn, anchors: warn }

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/site_hooks.py]
            docstring_style: numpy
            # The estimators get their signatures on import. The test checks those.
            docstring_options: { warn_unknown_params: false }
            docstring_section_style: list
            # What is not public. tests/test_docstrings.py reads this too.
            filters:
              - "!^_"
              - "!^(native_|measured|call_all|inheriting|to_json|from_json|has_log|maps_failed)$"
              - "!^(find|timed_like|until_failure|outcomes|states_outcomes|before_end|time_to_.*)$"
            members_order: source
            show_root_heading: true
            show_bases: false
            show_source: false
            separate_signature: true
            line_length: 80

nav:
  - Overview: index.md
  - Tutorials: [tutorials/fleet.md, tutorials/signal.md, tutorials/kit.md]
  - Remaining life:
      - life-model.md
      - your-data.md
      - plant-logs.md
      - remaining-life.md
      - real-fleets.md
      - trust.md
  - Signals and filters: [streams.md, filters.md, paper.md]
  - Devices: [kit.md, edge.md, embedding.md, flash.md, protocol.md, format.md, format-filters.md]
  - Python API:
      - api/data.md
      - api/life.md
      - api/streams.md
      - api/filters.md
      - api/edge.md
      - api/general.md
  - About: [glossary.md, benchmarks.md, architecture.md, CHANGELOG.md]
