"""What a report says of a clustering run, from what the run stored."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from runner.reports.figures import PALETTE
from runner.reports.page import Block, Details, Facts, Table
from runner.reports.sweep import cluster_charts as charts
from runner.reports.sweep.findings import Findings, brief
from runner.stats.clusters import incomparable
from runner.verdict import Verdict
from runner.wording import counted

K = "model.n_clusters"
_LINES, _MEASURES, _CLUSTERS = 8, 20, 12


def cluster_sections(found: Findings) -> dict[str, Iterator[Block]]:
    """None for another task."""
    if not found.clusterings:
        return {}
    stored = found.clusterings.get(found.focus or "", {})
    return {
        "Number of clusters": _number_of_clusters(found),
        "Clusters": _figures(found, stored),
        "Profiles": _profiles(pd.DataFrame(stored.get("profile"))),
    }


def cluster_verdicts(found: Findings) -> Iterator[Verdict]:
    counts = found.clusterings[str(found.summary.best)]["counts"]
    noise = f", and {counts['noise']:,} rows of noise" if counts["noise"] else ""
    finding = f"It finds {counted(counts['clusters'], 'cluster')}{noise}."
    yield Verdict("note", "Clusters", finding, "Each row's cluster is in `clusters.csv`.")
    if caution := incomparable(found.config.metric.meta, list(found.candidates.values())):
        yield Verdict("warning", "Preprocessing", caution)


def _number_of_clusters(found: Findings) -> Iterator[Block]:
    """Sums of squares can be set side by side only in one space: that of the candidate shown."""
    scored = found.results[found.results["status"] == "ok"].set_index("id")
    sized = [c for c in map(found.candidates.get, scored.index) if c and _k(c.model.params)]
    if not sized:
        return
    space = next((c for c in sized if c.id == found.focus), sized[0])
    alike = [c for c in sized if c.preprocessing == space.preprocessing]
    varying = [k for k in found.keys if len({repr(c.settings.get(k)) for c in alike}) > 1]
    curves = scored.loc[[c.id for c in alike]].assign(
        line=[
            brief({k: c.settings[k] for k in varying if k != K and k in c.settings}) for c in alike
        ],
        k=[_k(c.model.params) for c in alike],
        inertia=[found.clusterings[c.id]["inertia"] for c in alike],
    )
    if curves["k"].nunique() < 2:
        yield f"To see the elbow and the silhouette against k, sweep `'{K}=range(1,11)'`."
        return
    if len(alike) < len(sized):
        yield f"For the candidates with the preprocessing of `{found.named(space.id)}`."
    if len(lines := curves["line"].unique()) > _LINES:
        yield f"The {_LINES} best of {len(lines):,} combinations of the other settings are drawn."
    curves = curves[curves["line"].isin(lines[:_LINES])]
    elbow = "Squared distances to the clusters' means, summed. The elbow is where the fall slows."
    yield charts.against_k(curves, "inertia", "elbow", elbow)
    for name in dict.fromkeys(["silhouette", found.metric]):
        if name in curves:
            yield charts.against_k(curves, name, f"{name}_by_k", f"The {name} against k.")


def _k(params: Mapping[str, Any]) -> int | None:
    return params.get("n_clusters")


def _figures(found: Findings, stored: Mapping[str, Any]) -> Iterator[Block]:
    if found.focus is None:
        return
    yield f"The clusters of {found.focus}: `{found.named(found.focus)}`"
    folder, chosen = shlex.quote(found.folder), f"--candidate {found.focus}"
    if found.focus != found.summary.best:
        scores, counts = found.results.set_index("id").loc[found.focus], stored["counts"]
        facts = {"Clusters": counts["clusters"], "Rows of noise": counts["noise"] or None}
        yield Facts(facts | {found.metric: scores[found.metric], "Rank": scores["rank"]})
        command = f"runner export {folder} predictions {chosen} -o {found.focus}.csv"
        yield f"This is not the best candidate. For each row's cluster: `{command}`"
    tree, caption = stored.get("tree"), "The top of the model's hierarchy."
    if "map" in stored:
        rows = f"{len(stored['map']['clusters']):,} rows"
        where = f"{rows} on the first two principal components of what the model saw."
        if stored.get("plain"):
            where = (
                f"{rows} on the first two principal components of the standardised numbers and "
                "the categories. For what the model saw: "
                f"`runner report {folder} {chosen} --explain model`"
            )
        yield charts.component_map(stored["map"], where)
        if tree is None:
            tree, caption = stored["ward"], f"The model has no hierarchy; this is Ward's of {rows}."
    else:
        yield stored["error"]
    if tree and tree["merges"]:
        yield charts.dendrogram(tree, f"{caption} A branch is coloured by its commonest cluster.")
    if stored["counts"]["clusters"] > len(PALETTE):
        yield f"There are more clusters than the {len(PALETTE)} colours, so some share a colour."


def _profiles(table: pd.DataFrame) -> Iterator[Block]:
    if table.empty:
        return
    shares = table["level"].notna()
    shown = table.assign(
        measure=table["column"].where(~shares, table["column"] + " = " + table["level"].map(str)),
        text=list(map(charts.measure_text, table["mean"].astype(float), shares)),
        telling=table["rows"] * table["difference"].astype(float) ** 2,
    ).drop_duplicates(["measure", "cluster"])
    sizes = shown.groupby("cluster")["rows"].first().nlargest(_CLUSTERS).sort_index()
    measures = shown.groupby("measure", sort=False)["telling"].sum().nlargest(_MEASURES).index
    grid = shown.set_index(["measure", "cluster"])
    names = [f"{charts.cluster_name(cluster)}\n{rows:,} rows" for cluster, rows in sizes.items()]
    texts, differences = (
        grid[name].unstack().loc[measures, sizes.index].set_axis(names, axis=1)
        for name in ("text", "difference")
    )
    caption = (
        "Each cluster's means and shares in the original units, for the columns that differ most. "
        "The colour is the distance from the mean of all rows, in standard deviations."
    )
    if len(measures) < (count := shown["measure"].nunique()):
        caption += f" These are {len(measures)} of {count:,} means and shares."
    if shares.any():
        caption += " A category is described by its five commonest levels at most."
    if len(sizes) < table["cluster"].nunique():
        caption += f" Only the {len(sizes)} largest clusters are drawn."
    yield charts.profile_grid(texts, differences.astype(float), caption)
    yield Details("Every column", [Table(table, "Cluster -1 is noise.")])
