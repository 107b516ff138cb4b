"""Running as much of a student's script or notebook as one version of its agent needs."""

import __future__

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bandit_agents.errors import AgentError, explained
from bandit_envs.grading.coursework.imports import new_module
from bandit_envs.grading.coursework.statements import Statement, statements_of


class Code(NamedTuple):
    """A file of a submission, and which of its statements to run."""

    root: Path  # the student's folder
    path: Path
    cells: Sequence[str]  # a script is one cell
    places: Sequence[int] = ()

    def statements(self) -> list[Statement]:
        if self.path.suffix.lower() != ".ipynb" and len(self.cells) == 1:
            return statements_of([(str(self.path), self.cells[0])])
        numbered = enumerate(self.cells, 1)
        return statements_of([(f"{self.path.name}, code cell {n}", cell) for n, cell in numbered])


def load_class(code: Code, name: str, failures: dict[str, BaseException]) -> Any:
    """Run the statements that the class needs, and return the object that is called ``name``.

    Any other statement that fails may not matter, as when a method that plots needs a library that
    is missing here. Its error goes into ``failures``, under each name that it should have set.
    """
    namespace = vars(new_module(code.path, code.root))
    with explained(code.path.name, "loading it"):
        statements = code.statements()
        needed = [statements[place] for place in code.places]
        definition = [each for each in needed if name in each.binds][-1:]
        for statement in needed:
            try:
                _run(statement, namespace)
            except (Exception, SystemExit) as error:
                if [statement] == definition or isinstance(error, MemoryError):
                    raise
                failures.update(dict.fromkeys(statement.binds, error))
        if name not in namespace and "*" in failures:
            raise failures["*"]
    if name not in namespace:
        raise AgentError(f"{code.path.name} defines no class {name}. Check its spelling and case.")
    return namespace[name]


def _run(statement: Statement, namespace: dict[str, Any]) -> None:
    if isinstance(statement.node, SyntaxError):
        raise statement.node
    # Type hints are not evaluated, as from Python 3.14. So they count for nothing on any version.
    lazy_hints, module = __future__.annotations.compiler_flag, ast.Module([statement.node], [])
    exec(compile(module, statement.file, "exec", lazy_hints, dont_inherit=True), namespace)
