"""The versions of a class in one file, and which statements each of them needs.

A file may define a class twice, or set its ε to 0 for an experiment. So each statement that defines
or changes the class, or anything that the class uses, makes a version of it.
"""

import ast
from collections.abc import Sequence

from bandit_envs.grading.coursework.statements import Statement

#: Of a file's changes to one class, only the last and this many of the first make versions.
_MOST_CHANGES = 20


def versions_of(name: str, statements: Sequence[Statement]) -> list[list[int]]:
    """The place of each version's last statement, in three lists, with the likeliest answers first.

    They are the student's own definitions, then the changes to those, and then any imports.
    """
    bindings = [place for place, each in enumerate(statements) if name in each.binds]
    definitions, changes, imports = list[int](), list[int](), list[int]()
    for place, end in zip(bindings, [*bindings[1:], len(statements)], strict=False):
        if end < len(statements) and _extends(statements[end], name):
            continue  # it is only the first part of that one
        (imports if statements[place].is_import else definitions).append(place)
        needed = set(needed_for(name, statements, end - 1))
        needed -= set(needed_for(name, statements, place))
        later = [each for each in range(place + 1, end) if statements[each] in needed]
        changes += (later[:-1][:_MOST_CHANGES][::-1] + later[-1:]) * (
            not statements[place].is_import
        )
    return [definitions[::-1], changes[::-1], imports[::-1]]


def needed_for(name: str, statements: Sequence[Statement], until: int) -> list[Statement]:
    """The statements, in their order, that make ``name`` what it is after the one at ``until``.

    A later one counts only if it brings a new name, such as a helper below the class.
    """
    eligible, bound = [], set[str]()
    for place, each in enumerate(statements):
        is_new = (
            each.binds - bound if each.is_import else each.binds and each.binds.isdisjoint(bound)
        )
        if place <= until or (is_new and not each.binds & {name, "*"}):
            eligible.append(each)
        bound |= each.binds

    needs, kept = {name}, set[Statement]()
    while more := [each for each in eligible if each not in kept and _serves(each, needs)]:
        kept.update(more)
        needs = needs.union(*(each.reads for each in more))
    return [each for each in eligible if each in kept]


def _serves(statement: Statement, needs: set[str]) -> bool:
    return statement.opens_names or not needs.isdisjoint(statement.binds | statement.changes)


def _extends(statement: Statement, name: str) -> bool:
    """Whether it is ``class Agent(Agent):``, with which a notebook adds to a class."""
    node = statement.node
    return isinstance(node, ast.ClassDef) and name in map(ast.unparse, node.bases)
