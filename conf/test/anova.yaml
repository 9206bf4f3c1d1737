name: anova
_meta_:
  about: "Several means."
