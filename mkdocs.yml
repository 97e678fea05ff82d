site_name: nerkit
site_description: Named entities that nest, overlap, run long or are discontinuous
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  # It would be loaded from another site.
  highlightjs: false

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            members_order: __all__
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_if_no_docstring: true
            show_signature_annotations: true
            show_source: false
            # Most docstrings leave a result's description to their first line.
            # A base class also describes the keys that its subclasses share, which are in no __init__.
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }

nav:
  - index.md
  - tutorial.md
  - few-labels.md
  - concepts.md
  - python.md
  - Data: [data.md, formats.md]
  - Training: [training.md, configs.md, evaluating.md]
  - Using a model: [predicting.md, reviewing.md, deploying.md]
  - Methods: [methods.md, results.md]
  - Extending: [extending.md, architecture.md]
  - Reference: [components.md, api.md, glossary.md]
