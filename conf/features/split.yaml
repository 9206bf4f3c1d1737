_target_: runner.preprocessing.SplitText
separator: null  # null splits at white space
part: 0          # counted from 0; -1 is the last
number: false    # read the part as a number
keep: false
_meta_:
  about: Split text and take one part.
  kinds: [categorical, text]
  supervised: false
