"""The options with which `advise` and `evaluate` say how to read a file."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, TypeVar

from typer import Option

Command = TypeVar("Command", bound=Callable[..., None])

#: The type and the help of the flag for each of the `ReadOptions`.
_FLAGS: dict[str, tuple[Any, str]] = {
    "arm": (list[str], "The column that names the variants. Repeat it for more."),
    "reward": (str, "A log's column of 0 and 1, or of amounts such as revenue."),
    "impressions": (str, "The column of impressions."),
    "clicks": (str, "The column of clicks, or of their rate."),
    "propensity": (str, "A log's column with the probability of each row's variant, or `none`."),
    "within": (
        list[str],
        "A column of periods or segments to compare within, or `none` to sum them.",
    ),
    "where": (list[str], "The rows to use, as `test=spring`. Repeat it for more."),
    "cumulative": (bool, "Whether each variant's rows are running totals."),
    "encoding": (str, "The file's encoding, such as `cp1252`, if it is taken for another."),
    "sep": (str, "The file's separator, such as `;` or `tab`."),
    "sheet": (str, "The sheet of a workbook, or the file in a zip."),
    "header": (str, "Whether the table has a header, `true` or `false`; or its row, from 0."),
}
_HEADERS = {"true": True, "yes": True, "false": False, "no": False, "none": False}

_KEYWORD = re.compile(rf"(?<=[ (])({'|'.join(_FLAGS)}|by|min_share)=(True|False|\[\])?")
_SPELLINGS = {
    "propensity=False": "--propensity none",
    "within=[]": "--within none",
    "cumulative=True": "--cumulative",
    "cumulative=False": "--no-cumulative",
}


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
    if options.get("propensity", "").lower() == "none":
        options["propensity"] = False
    if "within" in options:
        options["within"] = [name for name in options["within"] if name.lower() != "none"]
    if header := options.get("header"):
        options["header"] = (
            int(header) if header.isdecimal() else _HEADERS.get(header.lower(), header)
        )
    return options


def with_flags(message: str) -> str:
    """The readers' messages name Python's keywords, so add how the command spells them."""
    flags: dict[str, None] = {}
    for name, value in _KEYWORD.findall(message):
        plain = f"--{name.replace('_', '-')} {value.lower()}".strip()
        flags[f"{name}={value} is {_SPELLINGS.get(f'{name}={value}', plain)}"] = None
    return f"{message} In this command, {' and '.join(flags)}." if flags else message


@contextlib.contextmanager
def naming_flags() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(with_flags(str(error))) from error
