_meta_:
  about: "20,190 counts of doctor visits from the RAND Health Insurance Experiment"
  tasks: [regression]
name: randhie
target: mdvis
