_meta_:
  about: "569 tumours, 30 measurements, malignant or benign"
  tasks: [classification, clustering]
name: breast_cancer
target: diagnosis
