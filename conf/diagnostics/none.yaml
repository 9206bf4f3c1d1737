name: none
_meta_: {about: "No diagnostic columns in the results."}
