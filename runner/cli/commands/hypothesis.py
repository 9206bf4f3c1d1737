"""examples:
  runner hypothesis dataset=iris test=anova test.value=sepal_length test.by=species
  runner hypothesis dataset.path=trial.csv test=paired_t test.value=score \\
      test.by=visit test.subject=patient
  runner hypothesis dataset=iris test=spearman 'test.columns=[sepal_width,petal_width]'
  runner list test
"""

from argparse import Namespace

from runner.cli import findings, terminal
from runner.cli.startup import skip_scipy_docstrings

add_arguments = findings.add_arguments


def execute(args: Namespace) -> int:
    skip_scipy_docstrings()
    from runner.api.hypothesis import hypothesis
    from runner.hypotheses.page import key_figures

    done = findings.call(hypothesis, args)
    terminal.say(done.outcome.method)
    findings.print_figures(key_figures(done))
    findings.print_excerpt(done.groups.iloc[:, :8], 20, "groups.csv")
    if len(done.pairs):
        findings.print_excerpt(done.pairs.sort_values("p"), 10, "pairs.csv")
    findings.print_verdicts(done.verdicts)
    terminal.say()
    findings.paragraph(done.reading)
    findings.print_folder(done)
    return 0
