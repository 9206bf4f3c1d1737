_meta_:
  about: "178 wines, 13 chemical measurements, 3 cultivars"
  tasks: [classification, clustering]
name: wine
target: cultivar
