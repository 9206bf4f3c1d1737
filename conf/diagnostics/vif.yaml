name: vif
_meta_: {about: "Each candidate's largest VIF and condition number, after its preprocessing."}
