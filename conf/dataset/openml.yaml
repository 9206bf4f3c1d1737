_meta_:
  about: "A table from openml.org, downloaded once (set dataset.source)"
  tasks: [classification, regression, clustering]
name: openml
source: null # its number or its name on openml.org
version: active # used with a name
