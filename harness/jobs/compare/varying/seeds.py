"""The programs to start from: the parts of tests and doctests that reach the change."""

import ast
import doctest
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import zip_longest

from harness.jobs.compare.comparison import Comparison
from harness.jobs.compare.observations import Usage, site_of
from harness.jobs.compare.outcomes import definitions, name_of
from harness.jobs.compare.varying.alone import module_of
from harness.jobs.compare.varying.editing import tidied
from harness.jobs.compare.varying.programs import (
    Look,
    Program,
    Span,
    bound_by,
    giving,
    lines_of,
    looks,
    span_of,
    top_level,
)
from harness.jobs.compare.varying.stock import Stock
from harness.jobs.compare.versions import Version
from harness.loading.statements import DEFINITIONS, UNPARSABLE, parse
from harness.repos.statements import FUNCTIONS, OLD
from harness.search.sources import evenly

MAX_TESTS, _MAX_CASES, _MAX_FILES, _MAX_CANDIDATES = 24, 4, 4, 300
_SLIGHT = 0.01  # The gain of a test that adds nothing.
_MAX_SEEDS, _MAX_DOCUMENTED = 40, 20  # Of one test, and of all docstrings.
# Seconds of a test, which a program may take again. A slow one must reach what no other does.
_SLOW, _SLOWEST = 0.25, 5
_LONGEST, _SHORT = 6000, 20  # The characters of a program, and the lines of a class in one.


def _function(test: str) -> str:
    return test.partition("[")[0]


def _standing(usage: Usage) -> int:
    """A test that already shows a difference is one edit away from others."""
    return 2 if usage.is_favoured else int(usage.differs)


def _candidates(usages: Mapping[str, Usage]) -> dict[str, Usage]:
    """The shortest first, and only a few that go one way."""
    turns, ranked = Counter[object](), list[tuple[int, int, int, str]]()
    quick = {s for usage in usages.values() if usage.seconds < _SLOW for s in usage.statements}
    for test, usage in sorted(usages.items(), key=lambda each: (len(each[1].events), each[0])):
        way = usage.route, usage.statements, usage.differs
        is_worth_it = usage.seconds < (_SLOW if usage.statements <= quick else _SLOWEST)
        if (usage.is_favoured or is_worth_it) and turns[_function(test), way] < _MAX_CASES:
            turns.update([(_function(test), way), way])
            ranked.append((-_standing(usage), turns[way], len(ranked), test))
    return {test: usages[test] for *_, test in sorted(ranked)[:_MAX_CANDIDATES]}


class Seeds:
    def __init__(self, comparison: Comparison, usages: Mapping[str, Usage], tests: Version) -> None:
        self._comparison, self._tests = comparison, tests
        self.usages = self._chosen(usages)

    def _chosen(self, usages: Mapping[str, Usage]) -> dict[str, Usage]:
        """Up to half go by their standing. Each adds most to the routes."""
        left, chosen, taken = _candidates(usages), dict[str, Usage](), Counter[object]()

        def gain(test: str) -> tuple[int, float]:
            usage = left[test]
            steps = (1 / (1 + step[0]) / (1 + taken[step]) ** 2 for step in sorted(usage.route))
            unseen = sum(not taken[statement] for statement in usage.statements)
            standing = _standing(usage) if 2 * len(chosen) < MAX_TESTS else 0
            return standing, (_SLIGHT + unseen + sum(steps)) / (1 + taken[_function(test)])

        while left and len(chosen) < MAX_TESTS:
            usage = left.pop(test := max(left, key=gain))
            files = {usage.file, *(each.file for each in chosen.values())}
            has_room = len(files) <= _MAX_FILES and taken[_function(test)] < _MAX_CASES
            if has_room and definitions(self._tests, usage.file, test):
                chosen[test] = usage
                taken.update([_function(test), *usage.route, *usage.statements])
        return chosen

    def known_to(self, test: str) -> set[str]:
        """The names of its file and its fixtures."""
        file = self.usages[test].file
        parameters = definitions(self._tests, file, test)[0].args.args
        of_file = {name for node in module_of(self._tests, file) for name in bound_by(node)}
        return of_file | {each.arg for each in parameters}

    def programs(self, modules: Mapping[str, str], stock: Stock) -> list[Program]:
        """What all the tests of their files do goes into the stock."""
        found: list[tuple[str, Look]] = []
        for test, usage in self.usages.items():
            with suppress(*UNPARSABLE):  # Such as an expression of a thousand terms.
                reaching = evenly(list(self._reaching(test, usage)), _MAX_SEEDS)
                found += ((test, look) for look in reaching)
                set_up = self._set_up(test)
                for look in reaching[:_MAX_CASES]:
                    found.append((test, look._replace(earlier=[*set_up, *look.earlier])))
        documented = list(self._documented(modules))
        found += ((next(iter(self.usages)), look) for look in evenly(documented, _MAX_DOCUMENTED))
        stock.see(documented, ())
        self._stock_up(stock)
        made = []
        for test, look in found:
            with suppress(*UNPARSABLE):
                made += [Program(test, tidied(code))] if len(code := look.code) < _LONGEST else []
        return list(dict.fromkeys(made))

    def _stock_up(self, stock: Stock) -> None:
        near = {name_of(test) for test in self.usages}
        for file in dict.fromkeys(usage.file for usage in self.usages.values()):
            module = module_of(self._tests, file)
            functions = (n for top in module for n in ast.walk(top) if isinstance(n, FUNCTIONS))
            for function in sorted(functions, key=lambda node: node.name not in near):
                with suppress(*UNPARSABLE):
                    stock.see(looks(function.body), module)

    def _reaching(self, test: str, usage: Usage) -> Iterator[Look]:
        """Or all of its looks, if changed code ran only in its fixtures."""
        function = definitions(self._tests, usage.file, test)[0]
        hot, raising, pending = set[Span](), set[int](), False
        for key, event in usage.events:
            pending = pending or bool(event.probes)
            site = site_of(key)
            if site and site[0] == usage.file and site[1][0] in lines_of(function):
                hot |= {site[1]} if pending else set()
                raising |= {site[1][0]} if str(event.seen).endswith("!") else set()
                pending = False

        def is_hot(node: ast.AST) -> bool:
            start, end = (span := span_of(node))[:2], span[2:]
            return any(start <= each[:2] and each[2:] <= end for each in hot)

        by_statement: dict[ast.stmt, list[Look]] = {}
        for look in looks(function.body, raising):
            by_statement.setdefault(look.statement, []).append(look)
        for statement, (*parts, whole) in by_statement.items():
            hot_parts = [
                p for p in parts if is_hot(p.expression) or any(map(is_hot, p.needs(set_up=False)))
            ]
            if isinstance(whole.expression, ast.Compare) and span_of(whole.expression) in hot:
                yield whole
            if hot_parts:
                yield from hot_parts
            elif not hot or is_hot(statement) or any(map(is_hot, whole.needs())):
                yield from parts[:1] if parts and not is_hot(statement) else [whole]

    def _set_up(self, test: str) -> list[ast.stmt]:
        """Its file's short classes and constants, and what its fixtures assign."""
        module = module_of(self._tests, file := self.usages[test].file)
        function = definitions(self._tests, file, test)[0]
        kinds = (node for node in module if isinstance(node, ast.ClassDef | ast.Assign))
        found: list[ast.stmt] = [
            n for n in kinds if len(lines_of(n)) <= _SHORT and getattr(n, "name", "-") not in test
        ]
        owners = [n for n in module if isinstance(n, ast.ClassDef) and n.name in test]
        wanted = {"setUp", "setup_method", *(each.arg for each in function.args.args)}
        for node in (*module, *(member for owner in owners for member in owner.body)):
            if isinstance(node, FUNCTIONS) and node.name in wanted:
                found += (n for n in giving(node) if isinstance(n, ast.Assign | ast.ClassDef))
        return found

    def _documented(self, modules: Mapping[str, str]) -> Iterator[Look]:
        """The examples in the docstrings of what has changed, and of its class."""
        code = self._comparison.code
        scopes = {(s.file, scope) for s in code.statements for scope in (s.scope, s.top)}
        every = []
        for file, sides in code.parsed.items():
            own = sorted(
                {n for s in sides[OLD] if not s.in_function or s.scope in s.binds for n in s.binds}
            )
            imports = [f"from {modules[file]} import {name}" for name in own if file in modules]
            for s in sides[OLD]:
                if isinstance(s.node, DEFINITIONS) and (file, s.scope) in scopes:
                    with suppress(*UNPARSABLE):
                        examples = doctest.DocTestParser().get_examples(
                            ast.get_docstring(s.node) or ""
                        )
                        source = "".join(each.source for each in examples if not each.exc_msg)
                        earlier = parse("\n".join(imports)) if source else []
                        every.append(list(looks(top_level(parse(source)), (), earlier)))
        for some in zip_longest(*every):
            for look in filter(None, some):
                yield look._replace(earlier=look.needs(set_up=False))
