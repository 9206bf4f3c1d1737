"""The sections of the page: for each model its verdicts, tables and figures."""

import numpy as np
import pandas as pd

from runner.diagnosis import charts, result, summary
from runner.diagnosis.checks import COOK_WARNING
from runner.diagnosis.collinearity import vif_table
from runner.diagnosis.model import DiagnosedModel
from runner.reports.page import Block, Code, Details, Facts, Page, Section, Table
from runner.wording import listed


def diagnosis_page(diagnosis: result.Diagnosis) -> Page:
    models, notes = diagnosis.models, diagnosis.notes
    if len(models) == 1:
        sections = _sections(models[0], "")
        title = f"Regression: {diagnosis.fit['response']}"
    else:
        formulas = "\n".join(
            f"({number}) {model.statistics['formula']}" for number, model in enumerate(models, 1)
        )
        comparison = Table(diagnosis.comparison, "All use the same rows.")
        sections = [
            Section("Side by side", [Code(formulas), comparison, *diagnosis.footnotes]),
            Section("Tests between models", [_nested(diagnosis.nested)]),
        ]
        for number, model in enumerate(models, 1):
            opening, *rest = _sections(model, f"model_{number}_")
            folded = [Details(part.title, part.blocks) for part in rest if any(part.blocks)]
            heading = f"({number}) {model.statistics['response']}"
            sections.append(Section(heading, [*opening.blocks, *folded]))
        title = f"Regression: {len(models)} models"
    return Page(title, notes[0], [*sections, Section("Data", list(notes[1:]))])


def _nested(tests: pd.DataFrame) -> Table | None:
    about = "Each pair of models. A small p says that the larger one fits better."
    filled = tests.loc[:, (tests.notna() & tests.astype(str).ne("")).any()]
    return Table(filled, about) if len(tests) else None


def _sections(model: DiagnosedModel, prefix: str) -> list[Section]:
    statistics = model.statistics
    opening: list[Block | None] = [
        Code(statistics["formula"]),
        f"{summary.method(statistics)}.",
        Facts(summary.key_figures(statistics)),
        summary.scale_note(statistics),
        *model.verdicts,
    ]
    return [
        Section("Summary", opening),
        Section("Coefficients", _coefficients(model)),
        Section("Random effects", _random_effects(model, prefix)),
        Section("Partial effects", [charts.effects_chart(model, prefix)]),
        Section("Residuals and influence", _residuals(model, prefix)),
        Section("Collinearity", [vif_table(model.vif) if len(model.vif) > 1 else None]),
    ]


def _coefficients(model: DiagnosedModel) -> list[Block | None]:
    statistics, table = model.statistics, model.coefficients
    caption = f"With {100 * statistics['level']:g}% intervals."
    if "odds_ratio" in table:
        caption += " Estimates are log odds; `odds_ratio` multiplies the odds for each unit more."
    elif "ratio" in table:
        caption += " `ratio` multiplies the mean for each unit more."
    if levels := statistics["reference_levels"]:
        named = listed((f"{name} = {level}" for name, level in levels.items()), 8)
        caption += f" Each `column[T.level]` is the difference from its reference: {named}."
    whole = None
    if len(model.terms) and (model.terms["df"].gt(1).any() or "edf" in statistics):
        about = "Each term as a whole, given the others."
        if "edf" in statistics:
            about += " For s(), df is 1 for a straight line, and p is approximate."
        whole = Table(model.terms, about)
    shown = table if table["note"].str.len().any() else table.drop(columns="note")
    if lacking := np.flatnonzero(table["se"].isna()).tolist():
        caption += " Shaded terms have no standard error, and `note` says why."
    return [Table(shown, caption, lacking, max_rows=2000), whole]


def _random_effects(model: DiagnosedModel, prefix: str) -> list[Block]:
    if model.random is None:
        return []
    return [
        Table(result.random_effects_table(model)),
        charts.random_effects_chart(model.random.by_group, prefix),
    ]


def _residuals(model: DiagnosedModel, prefix: str) -> list[Block]:
    if model.influence.get("standardised", pd.Series()).count() < 3:
        return []
    strong = int((model.influence["cooks_distance"] > COOK_WARNING).sum())
    top = model.influence.nlargest(max(strong, 10), "cooks_distance")
    about = "The most influential rows. `row` counts the table's data rows from 0."
    if strong:
        about += f" Shaded rows have a Cook's distance above {COOK_WARNING}."
    return [*charts.residual_charts(model, prefix), Table(top, about, range(strong))]
