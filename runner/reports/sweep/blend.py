"""What the blend gained over the best single candidate, and at what cost."""

from collections.abc import Iterator

from runner.formatting import format_value
from runner.reports.page import Block, Table
from runner.reports.sweep.findings import Findings
from runner.summary import BlendSummary, ModelCost
from runner.verdict import Verdict
from runner.wording import listed

_MEMBERS_NAMED = 9


def blend_verdicts(found: Findings) -> Iterator[Verdict]:
    if (blend := found.summary.blend) is None:
        return
    shares = (
        f"{format_value(100 * weight, 3)}% {found.candidates[name].model.name} ({name})"
        for name, weight in blend.weights.items()
    )
    finding = f"{_gain(found, blend)} Its weights are {listed(shares, _MEMBERS_NAMED)}."
    advice = ""
    differs = list(blend.weights) != [blend.single]
    if found.summary.best == blend.single and differs and (blend.high or 0) > 0:
        advice = (
            "The best single score includes some luck, so the blend may still do "
            f"better on new rows. To use it, add `--candidate {blend.id}` to `runner predict`."
        )
    elif found.summary.best == blend.id and (blend.gain or 0) < 0:
        finding += (
            " It ranks first all the same (`prefer_blend=true`), as the best single score "
            "includes some luck."
        )
    clear = blend.low is not None and blend.low > 0
    yield Verdict("ok" if clear else "note", "Blend", finding, advice)
    if blend.cost and blend.single_cost:
        finding = (
            f"The blend takes {_cost(blend.cost, ' to predict 1,000 rows', ' to store')}; "
            f"{blend.single} takes {_cost(blend.single_cost)}."
        )
        yield Verdict("note", "Cost", finding)
    elif not found.config.refit:
        yield Verdict("note", "Cost", "Not measured, as `refit=false` fits no final model.")


def _gain(found: Findings, blend: BlendSummary) -> str:
    single = f"the best single candidate, {blend.single} ({found.named(blend.single)})"
    if blend.gain is None:
        return f"It is compared with {single}."
    finding = f"Its gain in {found.metric} over {single}, is {format_value(blend.gain, 2)}"
    if blend.low is None or blend.high is None:
        return f"{finding}."
    ends = f"{format_value(blend.low, 2)} to {format_value(blend.high, 2)}"
    reading = "a clear gain" if blend.low > 0 else "a loss" if blend.high < 0 else "no clear gain"
    return f"{finding} (paired 95% interval {ends}): {reading}."


def _cost(cost: ModelCost, to_predict: str = "", to_store: str = "") -> str:
    size, unit = (cost.bytes / 1e6, "MB") if cost.bytes >= 1e6 else (cost.bytes / 1e3, "kB")
    time = format_value(float(f"{1000 * cost.seconds:.2g}"))
    return f"{time} ms{to_predict} and {format_value(size, 3)} {unit}{to_store}"


def blend_section(found: Findings) -> Iterator[Block]:
    if found.members is not None:
        yield Table(
            found.members.rename(columns=found.summary.heading),
            "The members, each with its own score. These weights come from all the folds; the "
            "blend's score on a fold uses weights that were chosen without it.",
        )
