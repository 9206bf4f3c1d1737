"""Choose a run's metrics."""

from runner.config.library import Library
from runner.config.settings import Settings
from runner.metrics.applies import Scoring
from runner.option import Option
from runner.wording import as_list


def choose_metrics(settings: Settings, library: Library, scoring: Scoring) -> list[Option]:
    """The ranking metric, then the others to report."""

    def option(item: str | dict[str, object]) -> Option:
        return Option.parse(item if isinstance(item, dict) else library.option("metric", item))

    ranking, others = settings.metric, [option(item) for item in as_list(settings.metrics)]
    if ranking.target is None:
        ranking = option(ranking.meta.usual[scoring.task][0])
    if settings.metrics is None:
        usual = map(option, option("auto").meta.usual[scoring.task])
        others = [metric for metric in usual if not scoring.obstacle(metric.meta)]
    chosen: dict[str, Option] = {}
    for metric in (ranking, *others):
        if metric.target is not None and metric.name not in chosen:
            scoring.require(metric.meta, (option(name).meta for name in library.options("metric")))
            chosen[metric.name] = metric
    return list(chosen.values())
