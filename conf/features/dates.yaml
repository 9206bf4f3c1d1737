_target_: runner.preprocessing.DateParts
parts: null  # null is days, year, month, day, weekday, and hour where there are times
cyclic: false
_meta_:
  about: Replace dates by their parts.
  kinds: [date]
  supervised: false
