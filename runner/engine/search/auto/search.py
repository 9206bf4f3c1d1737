"""`search=auto`. What it tries depends on the machine's speed, so it saves a list of that."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runner.engine.candidates import Candidates
from runner.engine.search.auto.budget import Budget
from runner.engine.search.auto.entries import ListEntry, Variant
from runner.engine.search.auto.planner import usual_variant
from runner.engine.search.auto.portfolio import Portfolio
from runner.engine.search.auto.shape import USUAL_SECONDS
from runner.engine.search.auto.timed import BEGUN, TimedSearch
from runner.engine.search.auto.trial import Trial
from runner.engine.trials import Trials
from runner.errors import ConfigError, install_hint
from runner.parameters import Count, Positive, check_parameters
from runner.spec import Candidate
from runner.wording import listed


@dataclass
class AutoSearch:
    """With neither `seconds` nor `trials`, it repeats what was `tried`."""

    seconds: Positive | None = USUAL_SECONDS
    trials: Count | None = None
    tried: tuple[Mapping[str, Any], ...] | None = None
    candidates: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        check_parameters(self, "search.")
        if not (self.seconds or self.trials or self.tried):
            raise ConfigError(
                "search=auto would never end.", "Set search.seconds or search.trials."
            )
        entries = (self.candidates or {}).items()
        self._entries = {name: ListEntry.read(name, node) for name, node in entries if node}
        self._tried = _variants(self.tried or ())
        self._previewed: list[Candidate] | None = None

    def preview(self, candidates: Candidates) -> list[Candidate]:
        """Of those that can't run, one for each reason."""
        portfolio = Portfolio(self._entries, candidates)
        usual = [c for p in portfolio.prospects for c in portfolio.candidates_of(usual_variant(p))]
        if not usual:
            raise ConfigError("search=auto has no candidate for this table under these keys.")
        tried = [each for variant in self._tried for each in portfolio.candidates_of(variant)]
        runnable = {each.id: each for each in tried or usual if not each.skipped}
        skipped = {each.skipped: each for each in reversed(usual) if each.skipped}
        self._previewed = [*runnable.values(), *reversed(skipped.values())]
        return self._previewed

    def run(self, candidates: Candidates, trials: Trials) -> dict[str, Any] | None:
        portfolio, goes_on = Portfolio(self._entries, candidates), self.seconds or self.trials
        trials.add([candidate for candidate in self._previewed or () if candidate.skipped])
        _tell_of_extras(portfolio, trials)
        begun = _variants(trials.records.meta(BEGUN, ())) if goes_on else []
        budget = Budget(self.seconds, trials, portfolio.sweep.settings, portfolio.shape)
        most = (self.trials or math.inf) if goes_on else 0
        finished = TimedSearch(portfolio, budget, begun or self._tried, most).run()
        if not goes_on:
            return None
        _tell_of_the_rest(portfolio, finished, trials)
        return {"seconds": None, "trials": None, "tried": [t.variant.as_dict() for t in finished]}


def _variants(nodes: Sequence[Mapping[str, Any]]) -> list[Variant]:
    return [Variant.parse(node, "search.tried.") for node in nodes]


def _tell_of_extras(portfolio: Portfolio, trials: Trials) -> None:
    for extra, models in portfolio.missing_extras().items():
        trials.say(f"The {extra} extra would add {listed(sorted(models))}. {install_hint(extra)}")


def _tell_of_the_rest(portfolio: Portfolio, finished: Sequence[Trial], trials: Trials) -> None:
    usable = [each.name for each in portfolio.prospects if each.model.name in portfolio.usable]
    reached = {trial.variant.name for trial in finished}
    if rest := [name for name in usable if name not in reached]:
        trials.say(
            f"Tried {len(usable) - len(rest)} of the {len(usable)} listed candidates. "
            "For more, resume the run with search.seconds=N."
        )
