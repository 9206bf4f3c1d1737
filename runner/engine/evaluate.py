"""Evaluate a tree of steps on one split: depth first, each fit once, finished branches freed."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from runner.clock import fit_time
from runner.engine.events import Begin, Done, Emit
from runner.engine.plan import Family, Node, grow
from runner.errors import RunnerError
from runner.passwords import hide_passwords
from runner.spec import FoldResult, Prediction, Split
from runner.steps.pipeline.model import Model
from runner.steps.pipeline.objects import RawStep, as_floats
from runner.steps.pipeline.recipe import PipelineStage, Recipe
from runner.steps.pipeline.wrappers import TargetScale
from runner.steps.preprocessing.quick import FittedTransformer
from runner.steps.sharing import EarlierFits, SharedWork
from runner.steps.shortcuts.sizes import sizes_for
from runner.steps.table import FeatureTable

_LONGEST_MESSAGE = 400

_Finished = tuple[Prediction | None, int]
"""A prediction on the target's own scale, and how many of its values were bounded."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The side effects of the fits so far. A failure flows down to everything that follows."""

    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    out_of_memory: bool = False

    def then(self, other: "Trace") -> "Trace":
        notes = tuple(dict.fromkeys(self.notes + other.notes))
        facts = {**self.facts, **other.facts}
        failed = self if self.error else other
        return replace(failed, seconds=self.seconds + other.seconds, notes=notes, facts=facts)

    def result(
        self, candidate: str, split: Split, scores: Mapping[str, Any], prediction: Prediction | None
    ) -> FoldResult:
        facts = {**self.facts, "out_of_memory": True} if self.out_of_memory else self.facts
        made = self.seconds, self.notes, facts, self.error
        return FoldResult(candidate, split.key, scores, prediction, *made)

    def scoring(self, work: Callable[[], tuple[dict[str, Any], list[str]]]) -> tuple[Any, "Trace"]:
        """The scores that `work` gives, with its reasons for blank ones as notes."""
        found, trace = attempt("scoring", work)
        scores, blanks = found or ({}, [])
        return scores, self.then(replace(trace, seconds=0.0, notes=(*trace.notes, *blanks)))


def attempt(label: str, work: Callable[[], Any]) -> tuple[Any, Trace]:
    """Run code that may be anyone's, and keep its warnings, its time and its failure as values."""
    start, value, cause, out_of_memory = fit_time(), None, None, False
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = work()
        except MemoryError:
            cause, out_of_memory = f"{label} ran out of memory.", True
        except Exception as error:
            kind = "" if isinstance(error, RunnerError) else f"{type(error).__name__}: "
            message = " ".join(hide_passwords(str(error)).split())
            cause = f"{label} failed: {kind}{message[:_LONGEST_MESSAGE]}"
    said = (str(warning.message).strip().partition("\n")[0] for warning in caught)
    notes = tuple(dict.fromkeys(f"{label}: {text[:_LONGEST_MESSAGE].rstrip(':')}" for text in said))
    return value, Trace(fit_time() - start, notes, {}, cause, out_of_memory)


@dataclass(frozen=True, eq=False)
class State:
    train: FeatureTable
    target: Any
    test: FeatureTable
    scale: TargetScale | None = None
    trace: Trace = field(default_factory=Trace)


@dataclass(frozen=True, eq=False)
class Answered:
    """A model's prediction, on the target's own scale, for the recipes that share the model."""

    recipes: Sequence[Recipe]
    prediction: Prediction | None
    trace: Trace


class Walk:
    def __init__(self, recipes: Sequence[Recipe], emit: Emit, seed: int) -> None:
        self.root, self.emit, self.seed = grow(recipes), emit, seed
        self._uses = Counter(node.key for node in self.root.below())
        self._sizes = Counter({node.key: node.fit_key for node in self.root.below()}.values())
        """How many different steps are still to be cut from each fit."""
        self._kept: dict[str, tuple[Any, Trace]] = {}

    def states(self, start: Callable[[], State]) -> Iterator[tuple[Node, State]]:
        """Each node that has models under it, with the rows as its steps left them.

        Only branches still to be walked hold a state, so even the first is freed after its use.
        """
        pending = [(self.root, start())]
        while pending:
            node, state = pending.pop()
            if node.stage is not None and not state.trace.error:
                state = self._step(node, state)
            if node.families:
                yield node, state
            pending += [(child, state) for child in reversed(node.children.values())]

    def answers(self, start: Callable[[], State]) -> Iterator[tuple[str, float, list[Answered]]]:
        """For each model fit: its key, its time, and what it answered."""
        earlier, recurring = EarlierFits(), self.root.recurring()
        for node, reached in self.states(start):
            for alike in node.families_by_class():
                shared = SharedWork(reached.train, reached.test)
                for family in alike:
                    began, shared.earlier = fit_time(), earlier if family in recurring else None
                    for answered in self._family(family, reached, shared):
                        yield family.key, fit_time() - began, answered

    def _attempt(
        self,
        stage: PipelineStage,
        recipes: Sequence[Recipe],
        work: Callable[[], Any],
        divisible: bool = False,
    ) -> tuple[Any, Trace]:
        self.emit(Begin(str(stage.step), tuple(r.candidate.id for r in recipes), divisible))
        np.random.seed(self.seed)  # for estimators that have no random_state
        return attempt(str(stage.step), work)

    def _attempt_model(
        self,
        stage: PipelineStage,
        recipes: Sequence[Recipe],
        work: Callable[[], Any],
        shared: SharedWork,
        divisible: bool = False,
    ) -> tuple[Any, Trace]:
        """A fit's time includes what it took from earlier ones, as it does for the steps."""
        with shared.active():
            found, trace = self._attempt(stage, recipes, work, divisible)
        return found, trace.then(Trace(shared.saved_seconds))

    def _step(self, node: Node, state: State) -> State:
        stage = node.stage
        assert stage is not None
        if node.key not in self._kept:
            self._kept[node.key] = self._cut(node, stage, state) or self._attempt(
                stage, node.recipes, lambda: _fit(stage, state)
            )
            self.emit(Done(node.fit_key, self._kept[node.key][1].seconds))
        self._uses[node.key] -= 1
        output, trace = self._kept[node.key] if self._uses[node.key] else self._kept.pop(node.key)
        if trace.error:
            return replace(state, trace=state.trace.then(trace))
        advance, facts = output
        return replace(advance(state), trace=state.trace.then(replace(trace, facts=facts)))

    def _cut(self, node: Node, stage: PipelineStage, state: State) -> tuple[Any, Trace] | None:
        """The step as cut from a fit for all its sizes. None if it has to be fitted on its own."""
        key, sizes = node.fit_key, sizes_for(stage.step)
        if sizes is None or (self._sizes[key] == 1 and key not in self._kept):
            return None
        if key not in self._kept:
            whole = clone(stage.estimator)
            whole.transformer.set_params(**{sizes.parameter: sizes.whole})
            learn = partial(whole.learn, state.train.only(stage.reads), state.target)
            self._kept[key] = self._attempt(stage, node.recipes, learn)
        self._sizes[key] -= 1
        learnt, shared = self._kept[key] if self._sizes[key] else self._kept.pop(key)
        if learnt is None:
            return None
        size = stage.step.params[sizes.parameter]
        output, trace = attempt(
            str(stage.step), lambda: _fit(stage, state, sizes.cut(learnt, size))
        )
        return None if trace.error else (output, shared.then(trace))

    def _family(self, family: Family, state: State, shared: SharedWork) -> Iterator[list[Answered]]:
        groups = list(family.members.values())
        if state.trace.error:
            yield [Answered(family.recipes, None, state.trace)]
            return
        alone = family.shortcut and family.shortcut.alone and groups[0][0].model.step.meta.quick
        pays = len(groups) > 1 or alone
        if pays and (answered := self._shortcut(family, state, shared)) is not None:
            yield answered
            return
        for recipes in groups:
            model = recipes[0].model
            found, trace = self._attempt_model(
                model, recipes, partial(_predict, model, state), shared
            )
            yield [_answered(recipes, found or (None, 0), state.trace.then(trace))]

    def _shortcut(self, family: Family, state: State, shared: SharedWork) -> list[Answered] | None:
        """None if it can't be used on these rows: the separate fits then say why, if they fail."""
        shortcut = family.shortcut
        assert shortcut is not None
        groups = sorted(family.members.values(), key=lambda g: shortcut.setting(g[0].model.step))
        settings = [shortcut.setting(group[0].model.step) for group in groups]
        largest = groups[-1][0].model

        def work() -> list[_Finished]:
            model: Model = clone(largest.estimator)
            fit = model.prepare(state.train, state.target)
            fit, test = replace(fit, X=as_floats(fit.X)), as_floats(model.matrix(state.test))
            answers = shortcut.run(model, fit, test, settings)
            return [_finish(model.read(*answer), state) for answer in answers]

        predictions, trace = self._attempt_model(
            largest, family.recipes, work, shared, len(groups) > 1
        )
        if trace.error:
            return None
        shares = [s / settings[-1] if shortcut.proportional else 1.0 for s in settings]
        return [
            _answered(
                group, prediction, state.trace.then(replace(trace, seconds=trace.seconds * share))
            )
            for group, prediction, share in zip(groups, predictions, shares, strict=True)
        ]


def _fit(
    stage: PipelineStage, state: State, learnt: FittedTransformer | None = None
) -> tuple[Callable[[State], State], Mapping[str, Any]]:
    """Fit a step on the parts that it reads. The result moves on any state with the same parts."""
    estimator = clone(stage.estimator)
    if isinstance(estimator, TargetScale):
        scaled = estimator.fit_forward(state.target)
        return lambda before: replace(before, target=scaled, scale=estimator), {}
    if hasattr(estimator, "fit_resample"):
        rows, target = estimator.fit_resample(state.train, state.target)
        return lambda before: replace(before, train=rows, target=target), getattr(
            estimator, "facts_", {}
        )
    if isinstance(estimator, RawStep):
        made = estimator.fit_apply(state.train, state.target), estimator.apply(state.test)
        return lambda before: replace(before, train=made[0], test=made[1]), {}
    given = state.train.only(stage.reads)
    train = estimator.adopt(given, learnt or estimator.learn(given, state.target))
    test = estimator.apply(state.test.only(stage.reads))

    def advance(before: State) -> State:
        return replace(
            before,
            train=before.train.without(stage.reads).join(train.blocks),
            test=before.test.without(stage.reads).join(test.blocks),
        )

    return advance, {}


def _answered(recipes: Sequence[Recipe], found: _Finished, trace: Trace) -> Answered:
    prediction, bounded = found
    facts = {"bounded": bounded} if bounded else {}
    return Answered(recipes, prediction, trace.then(Trace(facts=facts)))


def _predict(stage: PipelineStage, state: State) -> _Finished:
    model: Model = clone(stage.estimator)
    return _finish(model.fit(state.train, state.target).prediction(state.test), state)


def _finish(prediction: Prediction, state: State) -> _Finished:
    bounded = 0
    if state.scale is not None:
        prediction, bounded = state.scale.back_and_count(prediction)
    if len(prediction.values) != len(state.test):
        raise RunnerError(
            f"it gave {len(prediction.values)} predictions for {len(state.test)} rows."
        )
    if not all(
        np.isfinite(a).all() for a in (prediction.values, prediction.scores) if a is not None
    ):
        raise RunnerError("some of its predictions are not finite numbers.")
    return prediction, bounded
