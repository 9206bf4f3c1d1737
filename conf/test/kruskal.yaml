name: kruskal
_meta_:
  about: "Several groups, by ranks."
