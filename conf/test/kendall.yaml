name: kendall
alternative: two_sided  # or less, greater: a negative or a positive correlation
_meta_:
  about: "Two columns of numbers or ordered levels: how often pairs of rows agree in order."
