_meta_:
  about: "442 patients, 10 measurements, disease progression after a year"
  tasks: [regression]
name: diabetes
target: progression
