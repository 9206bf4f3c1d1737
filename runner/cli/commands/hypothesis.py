"""examples:
  runner hypothesis dataset=iris test=anova test.value=sepal_length test.by=species
  runner hypothesis dataset.path=trial.csv test=paired_t test.value=score \\
      test.by=visit test.subject=patient
  runner list test
"""

from argparse import ArgumentParser, Namespace

from runner.cli import findings, terminal


def add_arguments(parser: ArgumentParser) -> None:
    findings.add_study_arguments(parser)


def execute(args: Namespace) -> int:
    from runner.api.hypothesis import hypothesis
    from runner.hypotheses.page import key_figures

    done = hypothesis(args.overrides, **findings.config_options(args))
    findings.print_notes(done)
    terminal.say(done.result.outcome.method)
    findings.print_figures(key_figures(done.result))
    findings.print_excerpt(done.groups.iloc[:, :8], 20, "groups.csv")
    if len(done.pairs):
        findings.print_excerpt(done.pairs.sort_values("p"), 10, "pairs.csv")
    findings.print_verdicts(done.result.verdicts)
    terminal.say()
    findings.paragraph(done.result.reading)
    findings.print_folder(done)
    return 0
