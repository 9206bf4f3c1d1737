name: friedman
_meta_:
  about: "Several conditions of the same subjects, by ranks."
