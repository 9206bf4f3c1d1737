"""Every option in conf/ with the settings it needs, and a table with every kind of column."""

import numpy as np
import pandas as pd

from runner.config.catalogue import catalogue
from runner.spec import STEP_GROUPS

NEEDS = {
    "features=aggregate": ["features.by=colour", "features.stats=[mean,count]"],
    "features=derive": ["features.expressions={ratio: size / count, old: age > 9}"],
    "features=extract": ["features.column=remark", "features.pattern=(quick|slow)"],
    "features=formula": ["features.formula=~ log(size) + share*colour + shop + bs(age, df=4)"],
    "features=join": ["features.columns=[colour,shop]", "features.where=share > 0.2"],
    "features=map": ["features.columns=[shop]", "features.groups={ab: [a x, b x], c: [c y]}"],
    "features=split": ["features.columns=[shop]", "features.part=-1"],
    "outliers=clip": ["outliers.columns=[size]", "outliers.upper=60000"],
    "encoder=native": ["model=gradient_boosting", "model.max_iter=5"],
    "threshold=cost": ["costs.false_positive=1", "costs.false_negative=3"],
    "model=mixed": ["model.group=colour"],
    "model=cnn": ["dataset.columns=[size,share,age,count]"],
    "model=rnn": ["dataset.time=day"],
    "model=lstm": ["dataset.time=day"],
}
"""An option that can't run at its defaults on `every_kind` lists its settings here."""

VARIANTS = {
    "imputer": ["imputer.add_indicator=true"],
    "outliers": ["outliers.action=clip,drop"],
    "encoder": ["encoder.min_frequency=null,5"],
}
"""What the catalogue promises of every option in a group."""

_WORDS = np.array(["<b>Great</b> value", "the worst", "quick", "slow", "and fine", "late", "cheap"])


def step_options():
    return [entry for entry in catalogue() if entry.group in STEP_GROUPS and entry.option != "none"]


def example(group, option, model, *more):
    """The overrides that run an option on `every_kind`. Of two for one key, the later counts."""
    choice = f"{group}={option}"
    needs = NEEDS.get(choice, [])
    # A date and text add a dozen columns and a TF-IDF, which only the first steps have to meet.
    if group in ("filter", "features"):
        columns = ["dataset.types=[{column:remark,type:text}]"]
    else:
        columns = [] if any("dataset." in line for line in needs) else ["dataset.drop=[day]"]
    lines = [f"model={model}", *columns, *more, choice, *needs]
    return list({line.partition("=")[0]: line for line in lines}.values())


def every_kind(task, rows=150, seed=0):
    """Numbers on different scales, categories, a date and text; all but two with gaps.

    Some levels are so rare that every fold's validation rows have one that it was not trained on.
    """
    random = np.random.default_rng(seed)
    words = (pd.Series(random.choice(_WORDS, rows)) for _ in range(5))
    frame = pd.DataFrame(
        {
            "size": random.normal(5e4, 1e4, rows).clip(1e3),
            "share": random.uniform(size=rows).round(2),
            "age": random.exponential(10, rows) - 2,
            "count": random.integers(0, 4, rows).astype(float),
            "colour": random.choice(["red", "green", "blue"], rows).astype(object),
            "shop": random.choice(["a x", "b x", "c y", "d y"], rows).astype(object),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) * 3 % 9000, "D"),
            "remark": next(words).str.cat(list(words), " "),
        }
    )
    signal = frame["size"] / 1e4 + 2 * frame["share"] + (frame["colour"] == "red")
    signal += random.normal(size=rows)
    cuts = {"binary": [0, 0.7, 1], "multiclass": [0, 0.5, 0.75, 1]}.get(task)
    labels = cuts and ["stay", "churn", "pause"][: len(cuts) - 1]
    frame["y"] = signal + 3 if cuts is None else pd.qcut(signal, cuts, labels=labels).astype(str)
    frame.loc[random.choice(rows, 8, replace=False), "shop"] = [f"{n} z" for n in "efghijkl"]
    for name in ("size", "age", "colour", "shop", "remark"):
        frame.loc[random.choice(rows, rows // 20), name] = None
    return frame
