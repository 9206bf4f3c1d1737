"""Choose a run's metrics."""

from collections.abc import Callable

from runner.config.library import Library
from runner.config.settings import Settings
from runner.config.sweep import expand_use
from runner.errors import ConfigError
from runner.metrics.applies import Scoring
from runner.metrics.top import with_share_of
from runner.option import Option
from runner.wording import as_list


def choose_metrics(
    settings: Settings,
    library: Library,
    scoring: Scoring,
    settled: Callable[[Option], Option] = lambda metric: metric,
) -> list[Option]:
    """The ranking metric, then the others to report. `settled` fits each to the run's target."""

    def option(item: str | dict[str, object]) -> Option:
        if isinstance(item, dict):
            return expand_use(library, "metric", item) if "use" in item else Option.parse(item)
        return with_share_of(settings.metric, Option.parse(library.option("metric", item)))

    ranking, others = settings.metric, [option(item) for item in as_list(settings.metrics)]
    if ranking.target is None:
        ranking = option(ranking.meta.usual[scoring.task][0])
    if settings.metrics is None:
        usual = map(option, option("auto").meta.usual[scoring.task])
        others = [metric for metric in usual if not scoring.obstacle(metric.meta)]
    chosen: dict[str, Option] = {}
    for metric in map(settled, (ranking, *others)):
        if metric.target is not None and metric.name not in chosen:
            scoring.require(metric.meta, (option(name).meta for name in library.options("metric")))
            chosen[metric.name] = metric
    for item, metric in zip(as_list(settings.metrics), others, strict=False):
        if isinstance(item, dict) and "use" in item and chosen[metric.name].params != metric.params:
            raise ConfigError(
                f"{metric.name} is asked for twice, with different parameters.",
                f"Name one of them, as in {{use:{metric.name},_meta_:{{name:other}}}}.",
            )
    return list(chosen.values())
