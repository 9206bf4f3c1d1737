_meta_:
  about: "16 years of US employment, 6 highly collinear predictors"
  tasks: [regression]
name: longley
target: TOTEMP
