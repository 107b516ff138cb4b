"""The versions of a class in one file, and which statements each of them needs.

A file may define a class twice, or set its ε to 0 for an experiment. So each statement that defines
or changes the class, or anything that the class uses, makes a version of it.
"""

import ast
import builtins
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from bandit_envs.grading.coursework.statements import Statement

#: Of a file's definitions of a class, and of its changes to each, only this many make versions.
MOST_VERSIONS = 12

_DECLARATIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_SURE_TO_SET = (*_DECLARATIONS, ast.Assign, ast.AnnAssign)


class Kind(IntEnum):
    """What made a version. The likeliest answers come first."""

    DEFINITION = 0
    CHANGE = 1
    WHOLE_FILE = 2
    ALL_ABOVE = 3
    IMPORT = 4


class Version(NamedTuple):
    kind: Kind
    made_by: Statement
    #: The places in the file of the statements to run.
    places: tuple[int, ...]


def versions_of(name: str, statements: Sequence[Statement]) -> Iterator[Version]:
    """The versions of the class called ``name``, from its last definition back to its first."""
    bindings = [place for place, each in enumerate(statements) if name in each.binds]
    stars = [place for place, each in enumerate(statements) if "*" in each.binds]
    bindings = bindings[-MOST_VERSIONS:] or stars[-1:]
    for place, end in reversed(list(zip(bindings, [*bindings[1:], len(statements)], strict=False))):
        if end < len(statements) and _extends(statements[end], name):
            continue  # it is only the first part of that one
        definition, as_defined = statements[place], _needed(name, statements, place)
        if definition.is_import:
            yield Version(Kind.IMPORT, definition, as_defined)
            continue
        yield Version(Kind.DEFINITION, definition, as_defined)

        at_the_end = _needed(name, statements, end - 1)
        used = {name}.union(*(statements[each].reads for each in (*as_defined, *at_the_end)))
        changes = [
            each
            for each in range(place + 1, end)
            if each not in as_defined and _affects(statements[each], used)
        ]
        for change in [*changes[-1:], *changes[:MOST_VERSIONS]]:
            yield Version(Kind.CHANGE, statements[change], _needed(name, statements, change))

        # No rule can tell all that the other statements do, so they are tried too.
        skipped = (statements[each].node for each in range(place) if each not in as_defined)
        if not all(isinstance(node, _DECLARATIONS) for node in skipped):
            yield Version(Kind.ALL_ABOVE, definition, tuple(sorted({*range(place), *as_defined})))
        if end == len(statements):
            yield Version(Kind.WHOLE_FILE, definition, tuple(range(end)))


def _needed(name: str, statements: Sequence[Statement], until: int) -> tuple[int, ...]:
    """The places of the statements that make ``name`` what it is after the one at ``until``."""
    needs = [(name, until), ("*", until)]  # each is a name, and the place where it is used
    seen, places = set(needs), set[int]()
    for wanted, used_at in needs:  # the list grows as it is read
        for place in _sources(wanted, used_at, statements):
            places.add(place)
            each = statements[place]
            more = {(read, place - 1) for read in each.reads_at_once | each.changes}
            more |= {(read, used_at) for read in each.reads}  # a function reads when it is called
            needs += more - seen
            seen |= more
    return tuple(sorted(places))


def _sources(name: str, used_at: int, statements: Sequence[Statement]) -> Iterator[int]:
    """The place of the statement that last set a name, and of each that has changed it since.

    If none has set it, it may be a helper, an import or a constant below the class.
    """
    for place in range(used_at, -1, -1):
        each = statements[place]
        if _affects(each, {name}) or (name == "*" and each.opens_names):
            yield place
            if name in each.binds - {"*"} and isinstance(each.node, _SURE_TO_SET):
                return
    for place in range(used_at + 1, len(statements)):
        if name in statements[place].binds - {"*"}:
            is_constant = not statements[place].reads and not hasattr(builtins, name)
            if is_constant or isinstance(statements[place].node, _DECLARATIONS):
                yield place
            return


def _affects(statement: Statement, names: set[str]) -> bool:
    return not names.isdisjoint(statement.binds | statement.changes)


def _extends(statement: Statement, name: str) -> bool:
    """Whether it is ``class Agent(Agent):``, with which a notebook adds methods to a class."""
    node = statement.node
    return (
        isinstance(node, ast.ClassDef)
        and name in map(ast.unparse, node.bases)
        and any(isinstance(each, ast.FunctionDef) for each in node.body)
    )
