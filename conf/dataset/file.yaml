_meta_:
  about: "Your own table: a file (set dataset.path) or a query (set dataset.url and dataset.sql)"
  tasks: [classification, regression, clustering]
name: file
