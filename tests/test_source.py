"""Rules for the source that no linter checks."""

import ast
import inspect
import re
from collections import Counter

import pytest

import runner
from tests.sweeps import ROOT

TREES = {file: ast.parse(file.read_text("utf-8")) for file in (ROOT / "runner").rglob("*.py")}
PRIVATE_IMPORTS = {
    "hydra": "config/library.py",
    "scipy": "cli/startup.py",
    "sklearn": "steps/library_internals.py",
}
"""The one place that may import a library's private module. Each has a cap on its version."""


def nodes(kind):
    for file, tree in TREES.items():
        where = file.relative_to(ROOT / "runner").as_posix()
        yield from ((where, node) for node in ast.walk(tree) if isinstance(node, kind))


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef) if node.name[0] != "_")
    assert [name for name, count in names.items() if count > 1] == []


def test_private_parts_of_libraries_are_imported_in_one_place():
    found = {
        (node.module.partition(".")[0], where)
        for where, node in nodes(ast.ImportFrom)
        if any(re.search(r"(^|\.)_[a-z]", f"{node.module}.{name.name}") for name in node.names)
    }
    assert found == set(PRIVATE_IMPORTS.items())


def test_no_loop_stands_in_for_a_condition():
    raising = [w for w, loop in nodes(ast.For) if isinstance(loop.body[0], ast.Raise)]
    assert raising == []


def test_only_the_table_of_tasks_asks_for_clustering_by_name():
    asking = [
        where
        for where, node in nodes(ast.Compare)
        if any(getattr(part, "value", None) == "clustering" for part in ast.walk(node))
    ]
    assert asking == []


@pytest.mark.parametrize("name", sorted(set(runner.__all__) - {"RunnerError"}))
def test_a_public_function_documents_its_parameters(name):
    function = getattr(runner, name)
    described = " ".join(re.findall(r"(?m)^    ([\w, ]+):", inspect.getdoc(function)))
    assert set(re.findall(r"\w+", described)) == set(inspect.signature(function).parameters)
