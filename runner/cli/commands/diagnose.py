"""examples:
runner diagnose dataset=diabetes errors=robust
runner diagnose dataset.path=cars.csv 'formula=log(price) ~ s(year) + fuel*engine'
runner diagnose dataset.path=cars.csv 'formula=[price ~ year, log(price) ~ year]'
runner diagnose dataset=longley 'formula=TOTEMP ~ GNP' dataset.time=YEAR errors=hac
runner diagnose dataset.path=visits.csv 'formula=visits ~ age' family=poisson
runner diagnose dataset=grunfeld 'formula=invest ~ value' mixed.group=firm
runner diagnose outputs/my_run
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from runner.cli import findings, terminal
from runner.cli.startup import skip_scipy_docstrings

if TYPE_CHECKING:
    from runner.diagnosis.model import DiagnosedModel
    from runner.diagnosis.result import Diagnosis

_ROWS = 30


def add_arguments(parser: ArgumentParser) -> None:
    findings.add_arguments(parser)
    parser.add_argument("--candidate", metavar="ID", help="of the run, in place of its winner")
    parser.add_argument(
        "--format",
        choices=["table", "markdown", "latex"],
        default="table",
        help="markdown and latex print only the models, side by side",
    )


def execute(args: Namespace) -> int:
    skip_scipy_docstrings()
    from runner.api.diagnose import diagnose

    chosen = [f"candidate={args.candidate}"] if args.candidate else []
    done = findings.call(diagnose, args, *chosen)
    if args.format != "table":
        terminal.say(done.to_markdown() if args.format == "markdown" else done.to_latex())
        terminal.notice(f"Saved in {done.folder}")
        return 0
    if len(done.models) == 1:
        _print_model(done.models[0])
    else:
        _print_comparison(done)
    findings.print_folder(done)
    return 0


def _print_model(model: DiagnosedModel) -> None:
    from runner.diagnosis import result, summary

    findings.paragraph(model.statistics["formula"])
    findings.paragraph(summary.method(model.statistics))
    findings.print_figures(summary.key_figures(model.statistics))
    if note := summary.scale_note(model.statistics):
        findings.paragraph(note)
    _print_estimates(model)
    if model.random:
        random = result.random_effects_table(model)
        shown = random.iloc[:, [0, 1, 2, 4]] if random.shape[1] > 3 else random
        findings.print_excerpt(shown, _ROWS, "random_effects.csv")
    findings.print_verdicts(model.verdicts)


def _print_estimates(model: DiagnosedModel) -> None:
    table = model.coefficients
    if table["estimate"].isna().all():
        return
    if len(table) > _ROWS and len(model.terms):
        findings.print_excerpt(model.terms.sort_values("p"), 20, "terms.csv")
        terminal.say(f"The {len(table):,} coefficients are in coefficients.csv.")
        return
    ratio = next((name for name in ("odds_ratio", "ratio") if name in table), None)
    ends = {f"{ratio or 'ci'}_{end}": end for end in ("low", "high")}
    shown = table[["term", "estimate", ratio or "se", *ends, "p"]].rename(columns=ends)
    findings.print_excerpt(shown, _ROWS, "coefficients.csv")
    if smooths := model.statistics.get("edf"):
        findings.print_excerpt(model.terms[model.terms["term"].isin(smooths)], _ROWS, "terms.csv")


def _print_comparison(done: Diagnosis) -> None:
    from runner.diagnosis import summary

    table = done.comparison
    figures = table.index >= table.index[table["term"] == "Response"][-1]
    cut = ~figures & (table.index >= _ROWS)
    findings.print_excerpt(table[~cut], len(table), "")
    terminal.say()
    if cut.any():
        findings.paragraph(f"{cut.sum()} more terms are in models.md.")
    for note in done.footnotes:
        findings.paragraph(note)
    if done.nested["second"].duplicated().any():
        findings.paragraph(f"All {len(done.nested)} pairs of models are in nested.csv.")
    for number, model in enumerate(done.models, 1):
        terminal.say()
        findings.paragraph(model.statistics["formula"], f"({number}) ")
        findings.paragraph(summary.method(model.statistics), "    ")
        findings.print_verdicts(verdict for verdict in model.verdicts if verdict.status != "ok")
