_meta_:
  about: "Investment of 11 US firms over 20 years"
  tasks: [regression]
name: grunfeld
target: invest
