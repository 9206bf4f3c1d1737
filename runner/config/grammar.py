"""Hydra's parser of overrides, in time proportional to a list's length."""

from functools import cache
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.overrides_visitor import HydraErrorListener, HydraOverrideVisitor
from hydra.core.override_parser.types import Override
from hydra.grammar.gen.OverrideLexer import (  # type: ignore[attr-defined]
    CommonTokenStream,
    InputStream,
    OverrideLexer,
)
from hydra.grammar.gen.OverrideParser import OverrideParser


def parse_value(text: str) -> Override:
    """Raises a `HydraException` if the grammar has no such value."""
    return _parser().parse_overrides([f"key={text}"])[0]


class _Visitor(HydraOverrideVisitor):
    def visitListContainer(self, ctx: Any) -> list[Any]:
        """Hydra's own looks for each item from the start of the list."""
        return [self.visitElement(item) for item in ctx.element()]


class _Parser(OverridesParser):
    def parse_rule(self, s: str, rule_name: str) -> Any:
        """As Hydra's own for a whole override, which takes no other visitor."""
        lexer = OverrideLexer(InputStream(s))
        parser = OverrideParser(CommonTokenStream(lexer))
        for reader in (lexer, parser):
            reader.removeErrorListeners()
            reader.addErrorListener(HydraErrorListener())
        return _Visitor(self.functions).visit(parser.override())


_parser = cache(_Parser.create)
