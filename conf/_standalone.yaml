# The keys that profile, diagnose and hypothesis share.
report: true       # write report.html and figures/
figures: [svg]     # the formats under figures/: svg, pdf, png
output_dir: null   # null makes outputs/DATE/TIME
