"""Candidates as a tree of steps keyed by content. Pure: nothing here sees a row.

Candidates that begin alike share a branch. Besides, a step's key depends only on the kinds of
column that it reads, so the encoder under two different scalers has one key, and one fit.
Steps that differ only in a size, such as PCA's, are nodes of their own that share one fit too.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from runner.spec import digest
from runner.steps.pipeline.recipe import EVERYTHING, PipelineStage, Recipe
from runner.steps.shortcuts.models import Shortcut, shortcut_for
from runner.steps.shortcuts.sizes import sizes_for


@dataclass(eq=False)
class Family:
    """Candidates that one model fit serves."""

    key: str
    shortcut: Shortcut | None
    members: dict[str, list[Recipe]] = field(default_factory=dict)
    """By their model's key. Those that share one differ in calibration or threshold."""

    @property
    def recipes(self) -> list[Recipe]:
        return [recipe for alike in self.members.values() for recipe in alike]


@dataclass(eq=False)
class Node:
    stage: PipelineStage | None
    """None at the root."""
    key: str
    """The same for two nodes whose step would be fitted on the same values."""
    lineage: Mapping[str, str]
    """For each part of the table after this step, the key of the last step that changed it."""
    fit_key: str = ""
    """The same for all nodes that one fit serves."""
    children: dict[str, "Node"] = field(default_factory=dict)
    families: dict[str, Family] = field(default_factory=dict)

    def child(self, stage: PipelineStage) -> "Node":
        if stage.key not in self.children:
            given = [self.lineage[part] for part in sorted(stage.reads | {"rows"})]
            key = fit_key = digest(stage.key, given)
            if sizes := sizes_for(stage.step):
                fit_key = digest(
                    stage.step.key_without(sizes.parameter), sorted(stage.reads), given
                )
            changed = {part: digest(key, self.lineage[part]) for part in stage.writes}
            self.children[stage.key] = Node(stage, key, {**self.lineage, **changed}, fit_key)
        return self.children[stage.key]

    def below(self) -> Iterator["Node"]:
        for child in self.children.values():
            yield child
            yield from child.below()

    def families_by_class(self) -> list[list[Family]]:
        """Fits of one class share work. Those of one `gamma` are neighbours, for its kernel."""
        classes: dict[str, dict[str, list[Family]]] = {}
        for family in self.families.values():
            step = next(iter(family.members.values()))[0].model.step
            kernels = classes.setdefault(step.target, {})
            kernels.setdefault(str(step.params.get("gamma")), []).append(family)
        return [list(chain.from_iterable(kernels.values())) for kernels in classes.values()]

    def recurring(self) -> set[Family]:
        """The families below that another one repeats, but for its scaler or transform."""
        alike: dict[tuple[str, ...], list[Family]] = {}
        for node in self.below():
            for key, family in node.families.items():
                stages = family.recipes[0].stages
                others = (s.key for s in stages if s.step.group not in ("scaler", "transform"))
                alike.setdefault((key, *others), []).append(family)
        return {family for same in alike.values() if len(same) > 1 for family in same}

    def leaves(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Family]]:
        """Each family in the order of evaluation, with the keys of every fit that it needs."""
        for family in chain.from_iterable(self.families_by_class()):
            yield (*path, family.key), family
        for child in self.children.values():
            yield from child.leaves((*path, child.fit_key))

    @property
    def recipes(self) -> list[Recipe]:
        return [recipe for _, family in self.leaves() for recipe in family.recipes]


def grow(recipes: Iterable[Recipe]) -> Node:
    root = Node(None, "", dict.fromkeys(sorted(EVERYTHING), ""))
    shared: dict[PipelineStage, tuple[str, Shortcut | None]] = {}
    for recipe in recipes:
        node, model = root, recipe.model
        for stage in recipe.stages:
            node = node.child(stage)
        if model not in shared:
            shortcut = shortcut_for(model.step)
            shared[model] = (
                model.step.key_without(shortcut.parameter) + "*" if shortcut else model.key,
                shortcut,
            )
        key, shortcut = shared[model]
        if key not in node.families:
            node.families[key] = Family(digest(key, node.lineage), shortcut)
        node.families[key].members.setdefault(model.key, []).append(recipe)
    return root


def count_fits(recipes: Iterable[Recipe]) -> list[tuple[str, int, int]]:
    """For each kind of step, its fits per fold: as independent jobs, and with sharing."""
    recipes = list(recipes)
    root = grow(recipes)
    separate = Counter(stage.name for r in recipes for stage in (*r.stages, r.model))
    shared = Counter({n.fit_key: n.stage.name for n in root.below() if n.stage}.values())
    shared["model"] = sum(1 for _ in root.leaves())
    order = sorted(separate, key=lambda name: name == "model")
    return [(name, separate[name], shared[name]) for name in order]
