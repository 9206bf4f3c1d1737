name: regression
_meta_: {about: "As vif, with the adjusted R2, AIC and residual tests of least squares on that design."}
