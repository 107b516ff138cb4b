"""What the command prints and saves. Results go to stdout, and everything else to stderr."""

import contextlib
import enum
import itertools
import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bandit_agents.saving import check_writable, writing
from bandit_envs.look.files import check_ending
from bandit_envs.look.settings import around_home
from bandit_envs.look.text_table import TextTable
from bandit_envs.text import for_spreadsheet, one_line

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")


class Format(enum.StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def note(text: str, to_stdout: bool = False) -> None:
    sys.stdout.flush()  # so that a log of both streams keeps their order
    print("\n".join(map(one_line, text.splitlines())), file=sys.stdout if to_stdout else sys.stderr)


def prints_aside() -> contextlib.AbstractContextManager[object]:
    """Send what a user's agent prints to stderr, so that CSV and JSON output stay whole."""
    return contextlib.redirect_stdout(sys.stderr)


def print_table(title: str, text: TextTable) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(text.headers):
        table.add_column(
            Text(one_line(header)),
            justify="left" if index < text.names else "right",
            overflow="fold",
        )
    for row in text.rows:
        cells = ([cell] if isinstance(cell, str) else cell for cell in row)
        table.add_row(*(Text("\n".join(map(one_line, lines)).rstrip()) for lines in cells))
    console = Console()
    if not console.is_terminal:
        console.width = 200  # a file or a pipe has no edge to wrap at
    console.print(Text(one_line(title), "bold"), soft_wrap=not console.is_terminal)
    console.print(table)
    for line in text.notes:
        print(one_line(line))


def print_frame(
    frame: "pd.DataFrame", format: Format, title: str, notes: Sequence[str] = ()
) -> None:
    """A frame whose index holds names, as CSV or JSON. The title and the notes go to stderr."""
    frame = frame.reset_index()
    note("\n".join([title, *notes]))
    if format is Format.json:
        print(frame.to_json(orient="records", indent=2, double_precision=15))
    else:
        safe = frame.map(lambda cell: for_spreadsheet(cell) if isinstance(cell, str) else cell)
        print(safe.to_csv(index=False, lineterminator="\n"), end="")


def check_path(path: Path | None, endings: Sequence[str]) -> None:
    """If this output is wanted, refuse a wrong name for it now, and not after a long run."""
    if path:
        check_ending(path, endings)
        check_writable(path)


def unused_path(stem: str, ending: str = "") -> Path:
    """A name for an output that the user did not name, and that so must replace nothing."""
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    paths = (Path(name + ending) for name in itertools.chain([stem], numbered))
    return next(path for path in paths if not path.exists())


def command_line() -> str:
    """The command that is running, as it was typed. A report is shared, so home becomes ``~``."""
    words = ["bandit-envs"]
    for argument in sys.argv[1:]:
        option, equals, value = argument.partition("=")
        is_joined = option.startswith("--") and equals and len(around_home(value)) > 1
        words += map(_quoted, [option, value] if is_joined else [argument])
    return " ".join(words)


def _quoted(word: str) -> str:
    """A shell reads ``~`` only at the start of a word, and before a slash without quotes."""
    first, *rest = around_home(word)
    if not rest:
        return shlex.quote(word)
    tails = [part[:1] + (part[1:] and shlex.quote(part[1:])) for part in rest]
    return (shlex.quote(first) + '"$HOME"' if first else "~") + '"$HOME"'.join(tails)


def check_nothing_is_replaced(
    outputs: Iterable[Path | None], inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Refuse an output that is the same file as an input or as another output.

    Every Python file that has been loaded counts as an input. So call this once the user's agents
    and environments are loaded, and before the work starts.
    """
    written: dict[object, Path] = {}
    for path in filter(None, outputs):
        if path.is_char_device():  # /dev/null can take any number of outputs
            continue
        identity = _identity(os.path.realpath(path))
        if identity in written:
            raise ValueError(
                f"Cannot write to {path}: another output, {written[identity]}, is the same file."
            )
        written[identity] = path
    for source in map(os.path.expanduser, [*inputs, *_loaded_files()]):
        if output := written.get(_identity(source)):
            raise ValueError(
                f"Cannot write to {output}: that would replace {source}, "
                "which this command reads. Choose another name."
            )


def _identity(path: str) -> object:
    """A value that is equal for all the names of one file. A missing file has only its name."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return path
    return status.st_dev, status.st_ino


def _loaded_files() -> list[str]:
    modules = list(sys.modules.values())
    files = (getattr(module, "__dict__", {}).get("__file__") for module in modules)
    return [file for file in files if isinstance(file, str)]


def save_plot(figure: "Figure", path: Path) -> None:
    with writing(path) as file:
        figure.savefig(file, format=path.suffix.lower().removeprefix("."), dpi=140)
    note(f"Wrote {path}")
