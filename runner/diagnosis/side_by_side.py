"""The models as one table for a paper, and the footnotes that let it stand alone."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from runner.diagnosis import nested
from runner.diagnosis.model import DiagnosedModel
from runner.diagnosis.summary import errors_text, key_figures
from runner.formatting import format_value
from runner.reports.formats import aligned, escape_latex, escape_markdown, to_latex, to_markdown
from runner.wording import listed, p_text

_STARS = (0.05, 0.01, 0.001)
_TESTS = {  # each one's symbol, which pdfLaTeX must be able to set, and its footnote
    nested.F: ("F", "F is the F test between nested models."),
    nested.LIKELIHOOD_RATIO: ("LR", "LR is the likelihood-ratio test between nested models."),
    nested.WALD_F: (
        "Wald F",
        "Wald F tests nested models with the larger one's kind of standard errors.",
    ),
    nested.WALD_CHI2: (
        "Wald",
        "Wald is the chi-squared test of nested models, with the larger one's kind of standard "
        "errors.",
    ),
}
_NARROWEST_FOOTNOTE = 56


def side_by_side(models: Sequence[DiagnosedModel], tests: pd.DataFrame) -> pd.DataFrame:
    """A column per model: `estimate (standard error)` with stars, the key figures, and a test."""
    cells = [
        {row.term: _estimate(row) for row in model.coefficients.itertuples()}
        | {term: f"edf {edf:.1f}" for term, edf in model.statistics.get("edf", {}).items()}
        for model in models
    ]
    figures = [
        {"Response": model.statistics["response"], **key_figures(model.statistics)}
        for model in models
    ]
    tested: list[dict[str, str]] = [{} for _ in models]
    for row in _shown(tests):
        if row.test:
            tested[row.second - 1] = _test_cells(row)
    table = pd.concat([pd.DataFrame(part).T for part in (cells, figures, tested)]).fillna("")
    return table.rename(columns=lambda index: f"({index + 1})").reset_index(names="term")


def _estimate(row: Any) -> str:
    if pd.isna(row.estimate):
        return "no estimate"
    stars = "".join("*" for limit in _STARS if row.p < limit)
    return f"{format_value(row.estimate)}{stars} ({format_value(row.se, 3)})"


def _shown(tests: pd.DataFrame) -> list[Any]:
    """For each model, its test against the nearest earlier one that has any; else the reason."""
    ranked = tests.assign(tested=tests["test"] != "").sort_values(["second", "tested", "first"])
    return list(ranked.drop_duplicates("second", keep="last").itertuples())


def _test_cells(row: Any) -> dict[str, str]:
    df = f"{row.df}" if pd.isna(row.df_residual) else f"{row.df}, {round(row.df_residual, 1):.10g}"
    return {
        "Tested against": f"({row.first})",
        "Test": f"{_TESTS[row.test][0]}({df}) = {format_value(row.statistic)}",
        "p of the test": p_text(row.p).removeprefix("p ").removeprefix("= "),
    }


def footnotes(models: Sequence[DiagnosedModel], tests: pd.DataFrame) -> list[str]:
    each = [model.statistics for model in models]
    kinds = _numbers_by(map(errors_text, each))
    errors = "; ".join(f"{kind} in {numbers}" for kind, numbers in kinds.items())
    stars = ", ".join(f"{'*' * count} p < {limit}" for count, limit in enumerate(_STARS, 1))
    notes = [
        f"Standard errors in parentheses: {errors if len(kinds) > 1 else next(iter(kinds))}.",
        f"Two-sided tests: {stars}.",
        " ".join(_criteria_notes(each)),
        " ".join(_test_notes(_shown(tests), each)),
    ]
    if any("edf" in statistics for statistics in each):
        notes.insert(2, "edf is a smooth's effective degrees of freedom; 1 is a straight line.")
    return list(filter(None, notes))


def _numbers_by(texts: Iterable[str | None]) -> dict[str, str]:
    """From a text for each model, the models that have each text: `(1) and (3)`."""
    numbers: dict[str, list[str]] = {}
    for number, text in enumerate(texts, 1):
        if text:
            numbers.setdefault(text, []).append(f"({number})")
    return {text: listed(found, len(found)) for text, found in numbers.items()}


def _criteria_notes(each: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    scored = [statistics if pd.notna(statistics.get("aic")) else {} for statistics in each]
    scales = _numbers_by(statistics.get("aic_scale") for statistics in scored)
    if len(scales) == 1:
        yield f"AIC and BIC are on the scale of {next(iter(scales))}."
    elif scales:
        named = "; ".join(f"{scale} in {numbers}" for scale, numbers in scales.items())
        yield f"AIC and BIC compare only on one scale: {named}."
    transformed = (own["response"] if "aic_transformed" in own else None for own in scored)
    for response, numbers in _numbers_by(transformed).items():
        yield f"In {numbers} they include the Jacobian of {response}; the other figures do not."
    if any(statistics.get("family") == "gaussian" for statistics in scored):
        yield "They count the residual variance as a parameter."
    if any(statistics.get("kind") == "mixed" for statistics in scored):
        yield "For mixed models they come from a refit by maximum likelihood."


def _test_notes(shown: Sequence[Any], each: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for test in dict.fromkeys(row.test for row in shown if row.test):
        yield _TESTS[test][1]
    if any(row.test and each[row.larger - 1]["kind"] == "mixed" for row in shown):
        yield "It uses maximum likelihood, not REML."
    for row in shown:
        if row.note:
            opening = "In the test" if row.test else "No test"
            yield f"{opening} of ({row.first}) and ({row.second}): {row.note}."


def markdown_table(table: pd.DataFrame, notes: Sequence[str]) -> str:
    return to_markdown(table) + "".join(f"\n{escape_markdown(note)}\n" for note in notes)


def latex_table(table: pd.DataFrame, notes: Sequence[str]) -> str:
    """The notes are rows under the bottom rule, so that the whole stays one `tabular`."""
    characters = len("  ".join(aligned(table, str)[0]))
    width = max(characters * 9 // 8, _NARROWEST_FOOTNOTE)  # the notes' type is smaller
    lines = [line for note in notes for line in textwrap.wrap(note, width, break_on_hyphens=False)]
    rows = "".join(_latex_note(line, table.shape[1]) for line in lines)
    body, end, rest = to_latex(table).rpartition(r"\end{tabular}")
    return body + rows + end + rest


def _latex_note(line: str, columns: int) -> str:
    """One row. Its source is folded at spaces, which LaTeX reads the same, to fit a terminal."""
    text = rf"{escape_latex(line)}}} \\"
    folded = textwrap.wrap(text, 78, break_long_words=False, break_on_hyphens=False)
    return "\n  ".join([rf"\multicolumn{{{columns}}}{{l}}{{\footnotesize", *folded]) + "\n"
