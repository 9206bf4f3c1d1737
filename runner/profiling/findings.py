"""What a profile shows that bears on modelling, and the overrides that would meet it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.config.arguments import Arguments
from runner.profiling.table import Profile, ProfileSource
from runner.runs.standalone import data_overrides
from runner.validation.copies import has_copies
from runner.verdict import Status, Verdict, urgency
from runner.wording import counted, listed, percent_text, shell_line

MOSTLY_MISSING = 0.5
CORRELATED = 0.9
MANY_LEVELS = 30
IMBALANCE = 4
GIVEAWAY = 0.99
NEARLY_ALL = 0.9
_KNN_ROWS = 20_000
Finding = tuple[Verdict, str]
"""With the overrides that it suggests, if any."""


def with_findings(profile: Profile, arguments: Arguments) -> Profile:
    table = profile.columns.set_index("column")
    predictors = table[table["role"] == "predictor"]
    found = [
        *_target(profile, predictors),
        *_codes(profile.source),
        *_missing_values(profile, predictors),
        *_little_variety(predictors),
        *_redundancy(profile, predictors),
        *_shapes(profile, predictors),
        *_kinds(predictors),
    ]
    if profile.comparison:
        found[:0] = [(verdict, "") for verdict in profile.comparison.verdicts]
    found.sort(key=lambda finding: urgency(finding[0]))
    overrides = _merged(" ".join(suggested for _, suggested in found).split())
    data = data_overrides(arguments)
    if profile.source.codes:  # Not split at spaces as the others are: a column's name may hold one.
        data = [line for line in data if not line.lstrip("+").startswith("dataset.missing=")]
        overrides = (profile.source.codes_override, *overrides)
    if arguments.frame is not None:
        data.append("dataset.path=FILE")
    if profile.source.target is None:
        data.append("dataset.target=COLUMN")
    command = shell_line(["runner", "-m", *data, *overrides]) if overrides else ""
    verdicts = tuple(verdict for verdict, _ in found)
    return replace(profile, verdicts=verdicts, overrides=overrides, command=command)


def _merged(overrides: list[str]) -> tuple[str, ...]:
    """Each key once: several filters make one list of steps."""
    values: dict[str, list[str]] = {}
    for override in overrides:
        key, _, value = override.partition("=")
        values.setdefault(key, []).append(value)
    return tuple(
        f"{key}=[{','.join(items)}]" if len(items) > 1 else f"{key}={items[0]}"
        for key, items in values.items()
    )


def _found(status: Status, title: str, text: str, override: str) -> Finding:
    return Verdict(status, title, text, f"Try `{override}`."), override


def _target(profile: Profile, predictors: pd.DataFrame) -> Iterator[Finding]:
    target = profile.source.target
    if profile.source.has_classes:
        yield _balance(profile.source.frame[target].value_counts())
    elif transform := profile.transforms.get(str(target)):
        before, after = transform.skew_before, transform.skew_after
        text = f"{target} has a skew of {before:.2f}, and {after:.2f} after {transform.name}."
        yield _found("warning", "Skewed target", text, f"target_transform=none,{transform.name}")
    filled = predictors[predictors["missing_share"] <= MOSTLY_MISSING]
    if giveaways := list(filled.index[filled["association"] >= GIVEAWAY]):
        text = f"{target} is almost perfectly associated with {listed(giveaways)}."
        step = "If that is not known at the time of prediction, leave it out with `dataset.drop`."
        yield Verdict("problem", "Possible leak", text, step), ""
    if profile.repeated_rows and has_copies(profile.source.frame):
        text = f"An earlier row is repeated exactly in {counted(profile.repeated_rows, 'row')}."
        step = "A run keeps duplicates together. To drop them: `dataset.deduplicate=true`."
        yield Verdict("note", "Repeated rows", text, step), ""


def _balance(counts: pd.Series) -> Finding:
    rarest = counts.iloc[-1]
    text = (
        f'The rarest class, "{counts.index[-1]}", has {counted(rarest, "row")} '
        f"({rarest / counts.sum():.1%}); the commonest has {counts.iloc[0]:,}."
    )
    if counts.iloc[0] == rarest:
        text = f"Every class has {counted(rarest, 'row')}."
    if counts.iloc[0] < IMBALANCE * rarest:
        return Verdict("ok", "Class balance", text), ""
    metric = "average_precision" if len(counts) == 2 else "balanced_accuracy"
    samplers = "none,class_weight,smote" if rarest >= 20 else "none,class_weight"
    return _found("warning", "Class balance", text, f"resampling={samplers} metric={metric}")


def _codes(source: ProfileSource) -> Iterator[Finding]:
    if source.codes:
        step = (
            f"If such a number stands for a missing value, use `{source.codes_override}`. "
            "If it is a true value, list it in `dataset.not_missing`."
        )
        text = "; ".join(map(str, source.codes[:3]))
        if others := source.codes[3:]:
            text += f"; likewise {listed((codes.column for codes in others), 4)}"
        yield Verdict("problem", "Codes for a missing value", f"{text}.", step), ""


def _missing_values(profile: Profile, predictors: pd.DataFrame) -> Iterator[Finding]:
    shares = predictors["missing_share"].sort_values(ascending=False, kind="stable")
    named = pd.Series({name: f"{name} ({predictors['missing'][name]:,})" for name in shares.index})
    if not shares.any() and not profile.source.codes:
        yield Verdict("ok", "Missing values", "No predictor has any."), ""
    if len(mostly := named[shares > MOSTLY_MISSING]):
        text = f"More than half of the cells are empty in {listed(mostly, 4)}."
        yield _found("warning", "Mostly empty", text, "filter=missing")
    some = shares[(shares > 0) & (shares <= MOSTLY_MISSING)]
    text = f"Values are missing in {listed(named[some.index], 4)}."
    if (some[predictors["kind"] == "numeric"] >= 0.01).any():
        small = len(profile.source.frame) <= _KNN_ROWS
        override = "imputer=median,knn" if small else "imputer.add_indicator=true"
        yield _found("warning", "Missing values", text, override)
    elif len(some):
        yield Verdict("note", "Missing values", text, "The default imputer fills them."), ""


def _little_variety(predictors: pd.DataFrame) -> Iterator[Finding]:
    """caret's rule compares the two commonest values, so it can flag a varied column too."""
    flagged = predictors[predictors["near_zero_variance"].astype(bool) & (predictors["count"] > 0)]
    shares = flagged["mode_share"] * (1 - flagged["missing_share"])
    named = pd.Series({name: f"{name} ({percent_text(share)})" for name, share in shares.items()})
    if len(flat := named[shares >= NEARLY_ALL]):
        text = f"Nearly every row has the same value in {listed(flat, 4)}."
        yield _found("warning", "Near-zero variance", text, "filter=nzv")
    if len(others := named[shares < NEARLY_ALL]):
        text = f"One value is far commoner than any other in {listed(others, 4)}."
        step = "The other rows may still be informative, but `filter=nzv` drops such a column."
        yield Verdict("note", "One common value", text, step), ""


def _redundancy(profile: Profile, predictors: pd.DataFrame) -> Iterator[Finding]:
    names = profile.correlations.index.intersection(predictors.index)
    r = profile.correlations.loc[names, names].to_numpy()
    pairs = sorted(np.argwhere(np.triu(np.abs(r) > CORRELATED, 1)), key=lambda at: -abs(r[*at]))
    if pairs:
        shown = listed((f"{names[i]} with {names[j]} ({r[i, j]:.2f})" for i, j in pairs), 2)
        text = f"Some predictors nearly repeat each other: {shown}."
        yield _found("warning", "Correlation", text, "filter=correlation")
    if len(profile.pca):
        needed, width = profile.components_for(0.95), len(profile.loadings)
        if width >= 10 and needed <= width / 2:
            text = f"{needed} components hold 95% of the variance of {width} number columns."
            yield _found("note", "Dimensions", text, "reducer=none,pca")


def _shapes(profile: Profile, predictors: pd.DataFrame) -> Iterator[Finding]:
    skewed = {name: it for name, it in profile.transforms.items() if name in predictors.index}
    if skewed:
        named = listed((f"{name} ({it.skew_before:.1f})" for name, it in skewed.items()), 4)
        text = f"A transform would take most of the skew out of {named}. Trees don't need it."
        yield _found("note", "Skew", text, "transform=yeo_johnson")
    extreme = predictors["extreme_outliers"][predictors["iqr"] > 0].sort_values(ascending=False)
    if len(extreme := extreme[extreme > 0]):
        named = listed((f"{name} ({count:,})" for name, count in extreme.items()), 4)
        text = f"Values lie more than 3 IQR beyond the quartiles in {named}."
        yield _found("note", "Extreme outliers", text, "outliers=none,percentile")


def _kinds(predictors: pd.DataFrame) -> Iterator[Finding]:
    levels = predictors["distinct"][predictors["kind"] == "categorical"]
    if len(many := levels[levels > MANY_LEVELS].sort_values(ascending=False)):
        named = listed((f"{name} ({count:,})" for name, count in many.items()), 4)
        text = f"One-hot encoding makes many columns of {named}."
        yield _found("note", "Many levels", text, "encoder=onehot,target")
    if dates := list(predictors.index[predictors["kind"] == "date"]):
        text = f"The month or weekday of {listed(dates, 4)} may matter."
        yield _found("note", "Dates", text, "features=dates")
