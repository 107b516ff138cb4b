"""A script or a notebook as top-level statements, with the names that each reads and changes."""

import ast
import contextlib
import linecache
import re
import symtable
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

#: ``%matplotlib inline``, ``!pip install``, ``files = !ls`` or ``np.argmax?``
_NOT_PYTHON = re.compile(
    r"^([ \t]*)(?:(?:%(?=[%\w])|!(?!=)|\?|\w+ *= *[%!])(?:.*\\\n)*.*|[\w.]+\?\??[ \t]*)$",
    re.MULTILINE,
)
_RUN = re.compile(r"^%run +(?:-i +)?(?:\./)?(\w+)\.py.*", re.MULTILINE)
#: Colab exports a cell that starts with %%time as a comment.
_COMMENTED_CELL = re.compile(r"^# %%(?:time|capture|writefile).*\n(?:#.*\n)+", re.MULTILINE)
#: The start of a line on which a top-level statement may begin.
_START = re.compile(r"^(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)", re.MULTILINE)
_NAMED = re.compile(r"(?:class|def) +(\w+)|(\w+) *=")
#: The most unindented lines in one statement of a file that has a syntax error.
_MOST_STARTS = 50

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.comprehension)


@dataclass(frozen=True, eq=False)
class Statement:
    #: Its code, or what is wrong with its code.
    node: ast.stmt | SyntaxError
    #: The name of its file, which for a notebook includes the cell.
    file: str
    line: int
    #: The names that it gives a value.
    binds: frozenset[str]
    #: The global names that it, or any function in it, reads.
    reads: frozenset[str] = frozenset()
    #: Those that it reads as it runs, and not only when a function in it is called.
    reads_at_once: frozenset[str] = frozenset()
    #: The names whose objects it may change, as ``settings["a"] = 1`` and ``arms.append(1)`` do.
    changes: frozenset[str] = frozenset()

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def opens_names(self) -> bool:
        """Whether it is ``from module import *``, or adds to ``sys.path``. Any name may need it."""
        return "*" in self.binds or "sys" in self.changes


def statements_of(cells: Sequence[tuple[str, str]]) -> list[Statement]:
    """Split pairs of a file's name and its code into statements. Notebook magics are skipped."""
    statements: list[Statement] = []
    modules, effects = set[str](), dict[str, frozenset[str]]()
    for file, source in cells:
        for each in _parse(source, file):
            if each.is_import:
                modules |= each.binds - {"sys"}
            elif isinstance(each.node, _FUNCTIONS):
                effects[each.node.name] = _changed(each.node.body, modules) & (
                    each.reads | _globals(each.node)
                )
                each = replace(each, changes=_added_to(each.node))
            elif isinstance(each.node, ast.stmt) and not isinstance(each.node, ast.ClassDef):
                called = (effects[name] for name in each.reads & effects.keys())
                each = replace(each, changes=_changed([each.node], modules).union(*called))
            statements.append(each)
    return statements


def _parse(source: str, file: str) -> Iterator[Statement]:
    source = _COMMENTED_CELL.sub(lambda cell: re.sub(r"(?m)^# ?", "", cell[0]), source)
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    try:
        yield from _statements_in(source, file)
    except (SyntaxError, ValueError):
        source = _NOT_PYTHON.sub(r"\1pass", _RUN.sub(r"from \1 import *", textwrap.dedent(source)))
        try:
            yield from _statements_in(source, file)
        except (SyntaxError, ValueError):
            yield from _parse_piece_by_piece(source, file)


def _parse_piece_by_piece(source: str, file: str) -> Iterator[Statement]:
    """Parse all that can be, so that a syntax error spoils only its own statement."""
    starts, first = (
        sorted({0, *(start.start() for start in _START.finditer(source)), len(source)}),
        0,
    )
    while first < len(starts) - 1:
        above, errors = "\n" * source.count("\n", 0, starts[first]), []
        for last in range(first + 1, min(first + _MOST_STARTS, len(starts))):
            try:
                yield from _statements_in(above + source[starts[first] : starts[last]], file)
                first = last
                break
            except (SyntaxError, ValueError) as error:  # a null byte was a ValueError before 3.12
                errors.append(error if isinstance(error, SyntaxError) else SyntaxError(str(error)))
        else:
            if isinstance(errors[0], IndentationError):
                yield from _above_stray_line(above + source[starts[first] :], errors[0], file)
            named = _NAMED.match(source, starts[first])
            yield Statement(
                errors[0], file, len(above) + 1, frozenset([named[1] or named[2]] if named else [])
            )
            first += 1


def _above_stray_line(source: str, error: IndentationError, file: str) -> Iterator[Statement]:
    """The statement above a wrongly indented line, unless that line is a part of it."""
    *lines, stray = source.split("\n")[: error.lineno]
    body = [_indent(line) for line in lines if line.strip() and _indent(line)]
    if not body or _indent(stray) < body[0] or stray.lstrip().startswith("class "):
        with contextlib.suppress(SyntaxError):
            yield from _statements_in("\n".join(lines), file)


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def _statements_in(source: str, file: str) -> list[Statement]:
    statements: list[Statement] = []
    for node in ast.parse(source, file).body:
        match node:
            case ast.Expr(  # nbconvert exports a cell that starts with %%time as a string
                ast.Call(ast.Attribute(attr="run_cell_magic"), [_, _, ast.Constant(str(cell))])
            ):
                statements += _parse(cell, f"{file}, the cell at line {node.lineno}")
            case ast.Import([_, _, *_] as modules):  # a missing one must not cost the others
                above = "\n" * (node.lineno - 1)
                each = "; ".join(f"import {ast.unparse(module)}" for module in modules)
                statements += _statements_in(above + each, file)
            case _:
                scope = symtable.symtable(ast.unparse(node), file, "exec")
                reads = _reads(scope), _reads(scope, at_once=isinstance(node, _DEFINITIONS))
                statements.append(Statement(node, file, node.lineno, _binds(node), *reads))
    return statements


def _reads(scope: symtable.SymbolTable, at_once: bool = False) -> frozenset[str]:
    is_function = isinstance(scope, symtable.Function)
    if is_function and at_once:
        return frozenset()
    symbols = (each for each in scope.get_symbols() if each.is_referenced())
    own = frozenset(each.get_name() for each in symbols if each.is_global() or not is_function)
    return own.union(*(_reads(inner, at_once) for inner in scope.get_children()))


def _binds(statement: ast.stmt) -> frozenset[str]:
    names = set()
    for node in _outside_scopes(statement):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
    return frozenset(names)


def _changed(statements: Sequence[ast.stmt], modules: set[str]) -> frozenset[str]:
    """The names whose objects some code may change. Calling a module's function changes none."""
    names = set()
    for node in (node for statement in statements for node in _outside_scopes(statement)):
        match node:
            case ast.Attribute(owner, _, ast.Store()) | ast.Subscript(owner, _, ast.Store()):
                names.add(_root(owner))
            case ast.Expr(ast.Call(ast.Name("setattr"), [owner, *_])):
                names.add(_root(owner))
            case ast.Expr(ast.Call(ast.Attribute(owner))) if _root(owner) not in modules:
                is_path = _root(owner) != "sys" or ast.unparse(owner) == "sys.path"
                names.add(_root(owner) * is_path)
            case ast.Global(declared):
                names.update(declared)
    return frozenset(names)


def _added_to(function: ast.FunctionDef | ast.AsyncFunctionDef) -> frozenset[str]:
    """The ``Agent`` of ``@add_to_class(Agent)``."""
    calls = (each for each in function.decorator_list if isinstance(each, ast.Call))
    return frozenset(_root(argument) for call in calls for argument in call.args)


def _globals(function: ast.AST) -> set[str]:
    return {
        name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names
    }


def _root(node: ast.expr) -> str:
    """The ``a`` of ``a.b[0].c``."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _outside_scopes(node: ast.AST) -> Iterator[ast.AST]:
    """A node and all within it, but not what is inside a function, a class or a comprehension."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _outside_scopes(child)
