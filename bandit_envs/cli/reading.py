"""The options with which `advise` and `evaluate` say how to read a file."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, TypeVar

from typer import Option

from bandit_envs.data.asking import Question

Command = TypeVar("Command", bound=Callable[..., None])

#: The type and the help of the flag for each of the `ReadOptions`.
_FLAGS: dict[str, tuple[Any, str]] = {
    "arm": (list[str], "The column that names the variants. Repeat it for more."),
    "reward": (str, "A log's column of 0 and 1, or of amounts such as revenue."),
    "impressions": (str, "The column of impressions."),
    "clicks": (str, "The column of clicks, or of their rate."),
    "propensity": (str, "A log's column with the probability of each row's variant, or `none`."),
    "visitor": (str, "The column of visitors' ids, or `none` to take the rows as independent."),
    "within": (
        list[str],
        "A column of periods or segments to compare within, or `none` to sum them.",
    ),
    "where": (
        list[str],
        "The rows to use, as `test=spring` or `variant!=old`. Repeat it for more.",
    ),
    "cumulative": (bool, "Whether each variant's rows are running totals."),
    "percent": (bool, "Whether rates with no % sign are percentages, and not fractions."),
    "wide": (bool, "Whether each variant has a column of its own, with a row for each visitor."),
    "encoding": (str, "The file's encoding, such as `cp1252`, if it is taken for another."),
    "sep": (str, "The file's separator, such as `;` or `tab`."),
    "sheet": (str, "The sheet of a workbook, or the file in a zip."),
    "header": (str, "Whether the table has a header, `true` or `false`; or its row, from 0."),
}
_HEADERS = {"true": True, "yes": True, "false": False, "no": False, "none": False}

_KEYWORD = re.compile(rf"(?<=[ (])({'|'.join(_FLAGS)}|by|min_share|split)=(True|False|\[\])?")
_VALUES = {"True": True, "False": False, "[]": [], "": ""}
#: An arm's name may hold commas and equals signs, so a share is known by the number that ends it.
_SHARE = re.compile(r"\s*(.+?)\s*=\s*(\d*\.?\d+)\s*(%?)\s*(?:,|$)")


def add_flags(names: Sequence[str]) -> Callable[[Command], Command]:
    """Give a command these flags, which it receives in its last parameter, ``**flags``."""

    def decorate(command: Command) -> Command:
        *parameters, _ = inspect.signature(command).parameters.values()
        parameters += map(_parameter, names)
        vars(command)["__signature__"] = inspect.Signature(parameters)  # which Typer reads
        return command

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    kind, text = _FLAGS[name]
    annotation: Any = Annotated[kind | None, Option(help=text)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def as_options(flags: dict[str, Any]) -> dict[str, Any]:
    """Turn the flags that were given into the readers' keywords."""
    options = {name: value for name, value in flags.items() if value not in (None, [])}
    for name in ("propensity", "visitor"):
        if options.get(name, "").lower() == "none":
            options[name] = False
    if "within" in options:
        options["within"] = [name for name in options["within"] if name.lower() != "none"]
    if header := options.get("header"):
        options["header"] = (
            int(header) if header.isdecimal() else _HEADERS.get(header.lower(), header)
        )
    return options


def as_shares(text: str) -> dict[str, float] | None:
    """Read ``A=0.9,B=10%``, or return None for any other text."""
    shares = list(_SHARE.finditer(text))
    if not shares or "".join(share[0] for share in shares) != text:
        return None
    return {share[1]: float(share[2]) / (100 if share[3] else 1) for share in shares}


def as_flags(name: str, value: Any) -> list[str]:
    """How the command spells one of the readers' keywords."""
    flag = f"--{name.replace('_', '-')}"
    if name in _FLAGS and _FLAGS[name][0] is bool:
        return [f"--no-{name}" if value is False else flag]
    if name == "header" and isinstance(value, bool):
        return [flag, str(value).lower()]
    values = ["none"] if value in (False, []) else value if isinstance(value, list) else [value]
    return [word for each in values for word in (flag, each)]


def with_flags(message: str) -> str:
    """The readers' messages name Python's keywords, so add how the command spells them."""
    flags = {
        f"{name}={value} is {' '.join(as_flags(name, _VALUES[value])).strip()}": None
        for name, value in _KEYWORD.findall(message)
    }
    return f"{message} In this command, {' and '.join(flags)}." if flags else message


@contextlib.contextmanager
def naming_flags() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if isinstance(error, Question) and error.choices:
            raise  # it will end with whole commands
        raise ValueError(with_flags(str(error))) from error
