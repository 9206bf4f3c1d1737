name: repeated_anova
_meta_:
  about: "Several means of the same subjects."
