_meta_:
  about: Leave this step out.
