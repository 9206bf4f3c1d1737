_meta_:
  about: "150 flowers, 4 measurements, 3 species"
  tasks: [classification, clustering]
name: iris
target: species
