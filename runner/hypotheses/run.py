"""Run one test of the catalogue on a table, and put its answer in words."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from runner.config.arguments import Arguments
from runner.errors import ConfigError, DataError, nearest
from runner.hypotheses import correlation_checks, correlations, means, ranks, samples, several
from runner.hypotheses.values import Hypothesis, Question, TestResult
from runner.runs import standalone
from runner.verdict import Verdict
from runner.wording import as_code, counted, label_text, listed, p_text, shell_line

_MAX_PAIRED_GROUPS = 12
_LARGE_SAMPLE = 30
_Groups = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Method:
    compute: Callable[[means.Samples, Question], TestResult]
    fewest: int
    most: int
    """The numbers of groups that it compares."""
    matched: bool = False
    by_ranks: str | None = None
    """The rank test to turn to; None if it is one."""
    for_pairs: str | None = None
    for_more: str = "anova"


_MANY = samples.MAX_GROUPS
TESTS = {
    "t": _Method(means.one_sample, 1, 1, by_ranks="wilcoxon", for_more="welch"),
    "student": _Method(means.two_samples, 2, 2, by_ranks="mann_whitney"),
    "welch": _Method(means.two_samples, 2, 2, by_ranks="mann_whitney"),
    "paired_t": _Method(means.one_sample, 2, 2, True, "wilcoxon", for_more="repeated_anova"),
    "z": _Method(means.z_test, 1, 2, by_ranks="mann_whitney"),
    "anova": _Method(several.anova, 2, _MANY, False, "kruskal", "welch"),
    "repeated_anova": _Method(several.repeated_anova, 2, _MANY, True, "friedman", "paired_t"),
    "mann_whitney": _Method(ranks.mann_whitney, 2, 2, for_more="kruskal"),
    "wilcoxon": _Method(ranks.wilcoxon, 1, 2, matched=True, for_more="friedman"),
    "kruskal": _Method(several.kruskal, 2, _MANY, for_pairs="mann_whitney"),
    "friedman": _Method(several.friedman, 2, _MANY, matched=True, for_pairs="wilcoxon"),
}


def run_hypothesis(config: Mapping[str, Any], arguments: Arguments) -> Hypothesis:
    keys = config["test"]
    dataset, frame = standalone.read_table(config, arguments, list(keys.values()))
    question = Question(**keys | {"value": keys["value"] or dataset.target})
    done, group = run_test(frame, question, dataset.roles.weight), dataset.roles.group
    if group and not done.question.subject:
        done = replace(done, verdicts=[_dependent_rows(frame, group, done), *done.verdicts])
    dropped = done.dropped + standalone.without_target(dataset)
    return replace(done, dropped=dropped, notes=dataset.reading_notes)


def run_test(frame: pd.DataFrame, question: Question, weight: str | None = None) -> Hypothesis:
    """`weight` names a column of counts, which only chi2 can use."""
    if question.name == "auto":
        done = run_test(frame, replace(question, name=_usual_test(frame, question)), weight)
        return replace(done, verdicts=[*_perhaps_correlation(frame, done), *done.verdicts])
    if question.name == "chi2":
        return _count_test(*samples.long_table(frame, question), frame[weight] if weight else None)
    known = [*TESTS, *correlations.TESTS]
    if question.name not in known:
        raise ConfigError(f"test={question.name} is not known.", nearest(question.name, known))
    if weight:
        raise ConfigError(f"test={question.name} takes no weights.", "Set dataset.weight=null.")
    if question.name in correlations.TESTS:
        return _correlation_test(samples.two_columns(frame, question), question)
    return _group_test(*samples.long_table(frame, question))


def _group_test(table: pd.DataFrame, question: Question) -> Hypothesis:
    test, value = TESTS[question.name], str(question.value)
    table["value"] = samples.as_numbers(table["value"], value, test.by_ranks is None)
    matched = test.matched and (test.fewest > 1 or "by" in table)
    if question.subject and not matched and not question.columns:
        raise ConfigError(
            f"test={question.name} takes its rows as independent, so it can't use test.subject.",
            "Use test=paired_t, wilcoxon, repeated_anova or friedman, with test.by.",
        )
    groups = (samples.matched_samples if matched else samples.independent_samples)(table, question)
    _check_groups(groups, test, question)
    outcome = test.compute(list(groups.values()), question)
    n, claim = sum(map(len, groups.values())), _claim(question, list(groups), outcome)
    verdicts = [*_dropped(len(table), n, matched), *outcome.verdicts]
    verdicts += _assumptions(groups, test, question)
    summary, pairs = _summary(groups), _pairs(groups, test, question)
    return Hypothesis(question, outcome, claim, n, len(table) - n, summary, verdicts, groups, pairs)


def _correlation_test(table: pd.DataFrame, question: Question) -> Hypothesis:
    by_ranks = question.name != "pearson"
    numbers = {name: samples.as_numbers(table[name], name, by_ranks) for name in table}
    used = pd.DataFrame(numbers).dropna()
    pair = {name: used[name].to_numpy() for name in table}
    correlations.check_pair(pair, question)
    x, y = pair.values()
    outcome = correlations.TESTS[question.name](x, y, question)
    sign = {"two_sided": "", "less": "negatively ", "greater": "positively "}[question.alternative]
    claim, dropped = f"{listed(pair)} are {sign}correlated", len(table) - len(used)
    verdicts = list(correlation_checks.verdicts(pair, by_ranks))
    if dropped:
        finding = f"{dropped:,} of {len(table):,} rows were left out for a missing value."
        verdicts.insert(0, Verdict("note", "Dropped", finding))
    names = {
        name: list(map(label_text, table[name].cat.categories))
        for name in table
        if table[name].dtype == "category" and table[name].cat.ordered
    }
    summary = _summary(pair).rename(columns={"group": "column"})
    return Hypothesis(
        question, outcome, claim, len(used), dropped, summary, verdicts, pair, level_names=names
    )


def _dependent_rows(frame: pd.DataFrame, group: str, done: Hypothesis) -> Verdict:
    """The groups can be subjects only if they have one row in each of the compared samples."""
    finding = f"The test takes rows as independent, but they come in groups by {group}."
    question, step = done.question, "p may be too small. Use `runner diagnose`, which clusters."
    if question.name in TESTS and question.by:
        rows = frame[[group, question.by]]
        if not rows.duplicated().any() and rows[group].duplicated().any():
            ranked = "wilcoxon" if len(done.samples) == 2 else "friedman"
            matched = "auto" if TESTS[question.name].by_ranks else ranked
            typed = as_code(shell_line([f"test={matched}", f"test.subject={group}"]))
            step = f"p may be too small. Use {typed}, or `runner diagnose`, which clusters."
    return Verdict("problem", "Independence", finding, step)


def _is_number(frame: pd.DataFrame, name: str | None) -> bool:
    return name in frame and frame[name].dtype.kind in "iuf"


def _usual_test(frame: pd.DataFrame, question: Question) -> str:
    """Numbers in `by` are groups, unless they can't be: they are too many, or none repeats."""
    plain = not (question.columns or question.subject or question.levels)
    if plain and _is_number(frame, question.value) and _is_number(frame, question.by):
        by = frame[question.by]
        if by.nunique() > _MANY or by[frame[question.value].notna()].dropna().is_unique:
            return "pearson"
    table = samples.long_table(frame, question)[0]
    if table["value"].dtype.kind not in "iuf":
        return "chi2"
    if "by" not in table:
        return "t"
    pair, more = ("paired_t", "repeated_anova") if "subject" in table else ("welch", "anova")
    return pair if table["by"].nunique() <= 2 else more


def _perhaps_correlation(frame: pd.DataFrame, done: Hypothesis) -> Iterator[Verdict]:
    """Where `auto` has compared means, though two columns of numbers were named."""
    question, count = done.question, len(done.samples)
    step = "For whether the two columns rise and fall together, use `test=pearson` or `spearman`."
    if question.name == "paired_t" and question.columns:
        yield Verdict("note", "Choice of test", "This compares the two columns' means.", step)
    elif question.name == "anova" and _is_number(frame, question.by):
        finding = f"Each of the {count:,} values of {question.by} is taken as a group."
        scattered = count > _MAX_PAIRED_GROUPS or done.n < 2 * count
        yield Verdict("warning" if scattered else "note", "Choice of test", finding, step)


def _count_test(table: pd.DataFrame, question: Question, weights: pd.Series | None) -> Hypothesis:
    if question.expected and question.by:
        raise ConfigError("test.expected is for one column alone.", "Leave out test.by.")
    if question.subject:
        raise ConfigError("test=chi2 takes its rows as independent, so it can't use test.subject.")
    used = table.dropna()
    counts = pd.Series(1, used.index) if weights is None else weights[used.index]
    if counts.dtype.kind not in "iuf" or not ((counts >= 0) & (counts % 1 == 0)).all():
        raise DataError("For test=chi2, dataset.weight must hold counts: whole numbers from 0.")
    cells = samples.cross_counts(used, question, counts.to_numpy(int))
    outcome = several.chi2(cells, question)
    claim = f"{question.value} is related to {question.by}"
    if not question.by:
        shares = "the expected ones" if question.expected else "being equal"
        claim = f"the shares of {question.value} depart from {shares}"
    verdicts = [*_dropped(len(table), len(used), False), *outcome.verdicts]
    n, shown = int(counts.sum()), cells.reset_index(names=question.value, allow_duplicates=True)
    return Hypothesis(question, outcome, claim, n, len(table) - len(used), shown, verdicts)


def _check_groups(groups: _Groups, test: _Method, question: Question) -> None:
    if not question.by and test.fewest > 1:
        raise ConfigError(f"test={question.name} compares groups.", "Set test.by=COLUMN.")
    fewest = max(test.fewest, 2 if question.by and test.most > 1 else 1)
    if not fewest <= len(groups) <= test.most:
        need = f"at least {fewest} groups" if len(groups) < fewest else counted(test.most, "group")
        other = "" if test.for_more == question.name else f", or use test={test.for_more}"
        remedy = f"Choose among them with test.levels=[...]{other}."
        raise DataError(
            f'test={question.name} takes {need}, but "{question.by}" has {len(groups)}: '
            f"{listed(groups) or 'none'}.",
            remedy if len(groups) > test.most else None,
        )
    sizes = {label: len(values) for label, values in groups.items()}
    smallest = min(sizes, key=lambda label: sizes[label])
    need_each = 2 if test.by_ranks and question.name != "anova" else 1
    if sizes[smallest] < need_each:
        raise DataError(
            f'"{smallest}" has {counted(sizes[smallest], "value")}, but test={question.name} '
            f"needs {need_each}."
        )


def _claim(question: Question, labels: list[str], outcome: TestResult) -> str:
    """The alternative hypothesis."""
    centre = "mean" if TESTS[question.name].by_ranks else "centre"
    if "mu" not in outcome.extra:
        among = "columns" if question.columns else f"groups of {question.by}"
        return f"the {centre} of {question.value} differs between the {len(labels)} {among}"
    relations = {"two_sided": "differs from", "less": "is below", "greater": "is above"}
    relation = relations[question.alternative]
    if len(labels) == 1:
        return f"the {centre} of {question.value} {relation} {question.mu:g}"
    first, second = (
        f"of {label}" if question.columns else f'for {question.by} "{label}"' for label in labels
    )
    first = first if question.columns else f"of {question.value} {first}"
    shift = f" plus {question.mu:g}" if question.mu else ""
    return f"the {centre} {first} {relation} that {second}{shift}"


def _dropped(given: int, used: int, matched: bool) -> Iterator[Verdict]:
    if used < given:
        cause = "as missing, or for a subject that lacks a condition" if matched else "as missing"
        finding = f"{given - used:,} of {given:,} values were left out {cause}."
        yield Verdict("note", "Dropped", finding)


def _assumptions(groups: _Groups, test: _Method, question: Question) -> Iterator[Verdict]:
    if test.by_ranks is None:
        return
    values = list(groups.values())
    errors = np.concatenate([x - x.mean() for x in values])
    if test.matched:
        errors = np.column_stack(values) - np.mean(values, axis=0)[:, None]
        errors = (errors - errors.mean(axis=0))[:, : 1 if len(values) == 2 else None].ravel()
    small = min(map(len, values)) < _LARGE_SAMPLE
    if small and 3 <= len(errors) <= 5000 and errors.std():
        p = stats.shapiro(errors / errors.std()).pvalue
        if p < 0.05:
            rank_test = test.by_ranks if len(values) > 1 else "wilcoxon"
            finding = f"The samples are small and do not look normal (Shapiro-Wilk {p_text(p)})."
            yield Verdict("warning", "Normality", finding, f"Compare with `test={rank_test}`.")
        else:
            yield Verdict("ok", "Normality", f"The values look normal (Shapiro-Wilk {p_text(p)}).")
    if question.name == "z" and small and not question.sigma:
        finding = "With so few values, an estimated standard deviation makes p too small."
        yield Verdict("warning", "Sample size", finding, "Give `test.sigma`, or use a t test.")
    if question.name in ("student", "anova") and min(map(len, values)) > 2:
        with np.errstate(all="ignore"):
            p = stats.levene(*values).pvalue
        if p < 0.05:
            step = "Fit the groups with `runner diagnose` and `errors=robust`."
            step = "Use `test=welch`." if len(values) == 2 else step
            finding = f"The groups' spreads differ (Levene {p_text(p)})."
            yield Verdict("warning", "Equal variance", finding, step)
        elif p >= 0.05:
            yield Verdict("ok", "Equal variance", f"The spreads look alike (Levene {p_text(p)}).")


def _summary(groups: _Groups) -> pd.DataFrame:
    rows = [
        (label, len(x), x.mean(), pd.Series(x).std(), np.median(x), x.min(), x.max())
        for label, x in groups.items()
    ]
    return pd.DataFrame(rows, columns=["group", "n", "mean", "sd", "median", "min", "max"])


def _pairs(groups: _Groups, test: _Method, question: Question) -> pd.DataFrame:
    """Which groups differ: the two-sample test on each pair, with Holm's correction."""
    if not test.for_pairs or not 2 < len(groups) <= _MAX_PAIRED_GROUPS:
        return pd.DataFrame()
    pair_test, question, rows = TESTS[test.for_pairs], replace(question, name=test.for_pairs), []
    for first, second in itertools.combinations(groups, 2):
        pair = {label: groups[label] for label in (first, second)}
        try:
            _check_groups(pair, pair_test, question)
            outcome = pair_test.compute(list(pair.values()), question)
        except DataError:  # a pair without spread has no test, and the others still do
            continue
        rows.append((first, second, test.for_pairs, outcome.estimate, outcome.p))
    pairs = pd.DataFrame(rows, columns=["first", "second", "test", "difference", "p"])
    return pairs.assign(p_holm=multipletests(pairs["p"], method="holm")[1]) if rows else pairs
