"""A script or a notebook as top-level statements, and which of them a class needs."""

import __future__

import ast
import contextlib
import dis
import linecache
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import CodeType

#: ``%matplotlib inline``, ``!pip install``, ``files = !ls`` or ``np.argmax?``
_NOT_PYTHON = re.compile(
    r"^([ \t]*)(?:(?:[%!?]|\w+ *= *[%!])(?:.*\\\n)*.*|[\w.]+\?\??[ \t]*)$", re.MULTILINE
)
_RUN = re.compile(r"^%run +(?:-i +)?(?:\./)?(\w+)\.py.*", re.MULTILINE)
#: Colab exports a cell that starts with %%time as a comment.
_COMMENTED_CELL = re.compile(r"^# %%(?:time|capture|writefile).*\n(?:#.*\n)+", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Statement:
    code: CodeType
    #: Its name, if it is a class or a function.
    defines: str | None
    #: The global names that it, or any function in it, reads.
    reads: frozenset[str]
    #: The names that it gives a value.
    binds: frozenset[str]
    #: The names whose objects it may change, as ``settings["a"] = 1`` and ``arms.append(1)`` do.
    changes: frozenset[str]
    #: Whether it is ``from module import *``, or adds to ``sys.path``. Any name may need that.
    opens_names: bool
    is_import: bool


def statements_of(source: str, file: str) -> list[Statement]:
    """Split code into statements, skipping notebook magics. Other errors raise SyntaxError."""
    source = _COMMENTED_CELL.sub(lambda cell: re.sub(r"(?m)^# ?", "", cell[0]), source)
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    try:
        tree = ast.parse(source, file)
    except SyntaxError:
        tree = ast.parse(_NOT_PYTHON.sub(r"\1pass", _RUN.sub(r"from \1 import *", source)), file)
    is_lazy = re.search(r"^from __future__ import .*annotations", source, re.MULTILINE)
    flags = __future__.annotations.compiler_flag if is_lazy else 0
    statements = []
    for node in tree.body:
        match node:
            case ast.Expr(  # nbconvert exports a cell that starts with %%time as a string
                ast.Call(ast.Attribute(attr="run_cell_magic"), [_, _, ast.Constant(str(cell))])
            ):
                with contextlib.suppress(SyntaxError):
                    statements += statements_of(cell, f"{file}, the cell at line {node.lineno}")
            case _:
                statements.append(_statement(node, file, flags))
    return statements


def needed_for(name: str, statements: Sequence[Statement], until: int) -> list[Statement]:
    """The statements, in their order, that make ``name`` what it is after the one at ``until``.

    Later ones count only if they complete it: a helper function, an import, a new name, or a method
    added to the class. So a later experiment that sets ε to 0 does not change it.
    """
    functions = {each.defines for each in statements} - {name}
    eligible, bound = [], set[str]()
    for place, each in enumerate(statements):
        is_helper = (each.defines or each.is_import) and name not in each.binds
        is_new_name = each.binds and each.binds.isdisjoint(bound)
        adds_a_method = name in each.changes and each.reads & functions
        if place <= until or is_helper or is_new_name or adds_a_method:
            eligible.append(each)
        bound |= each.binds

    needs, kept = {name}, set[Statement]()
    while more := [each for each in eligible if each not in kept and _serves(each, needs)]:
        kept.update(more)
        needs = needs.union(*(each.reads for each in more))
    return [each for each in eligible if each in kept]


def _serves(statement: Statement, needs: set[str]) -> bool:
    return statement.opens_names or not needs.isdisjoint(statement.binds | statement.changes)


def _statement(node: ast.stmt, file: str, flags: int) -> Statement:
    code = compile(ast.Module([node], []), file, "exec", flags, dont_inherit=True)
    steps = list(_instructions(code))
    reads = {step.argval for step in steps if step.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    binds = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}
    targets = getattr(node, "targets", [getattr(node, "target", None)])
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        targets = [node.value.func]
    owners = (target for target in targets if isinstance(target, ast.Attribute | ast.Subscript))
    changes = {re.split(r"\W", ast.unparse(owner))[0] for owner in owners}
    is_star = isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
    opens_names = is_star or ("sys" in changes and "path" in code.co_names)
    sets = frozenset(reads), frozenset(binds), frozenset(changes)
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return Statement(code, getattr(node, "name", None), *sets, opens_names, is_import)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _instructions(value)
