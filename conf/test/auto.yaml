name: auto
_meta_:
  about: "Chosen by the data: t, welch, paired_t, anova, repeated_anova, chi2 or pearson."
