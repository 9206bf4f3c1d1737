_meta_:
  about: "Your own table: CSV, TSV, Excel, Parquet or JSON Lines (set dataset.path)"
  tasks: [classification, regression, clustering]
name: file
