_meta_:
  about: "1,797 handwritten digits as 8 x 8 pixels"
  tasks: [classification, clustering]
name: digits
target: digit
