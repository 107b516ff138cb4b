"""The ``bandit-envs`` command. Each subcommand imports JAX only once it runs."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path

import platformdirs
import typer

from bandit_envs.cli.advise import advise
from bandit_envs.cli.answers import command_with
from bandit_envs.cli.bundle import bundle
from bandit_envs.cli.check import check
from bandit_envs.cli.compare import compare
from bandit_envs.cli.evaluate import evaluate
from bandit_envs.cli.grade import grade
from bandit_envs.cli.listing import list_all
from bandit_envs.cli.output import note
from bandit_envs.cli.score import score
from bandit_envs.cli.watch import watch
from bandit_envs.data.asking import Question

app = typer.Typer(
    help="Multi-armed bandit experiments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
app.command()(compare)
app.command()(watch)
app.command()(score)
app.command()(advise)
app.command()(evaluate)
app.command()(check)
app.command()(grade)
app.command()(bundle)
app.command("list")(list_all)


def main() -> None:
    os.environ["MPLBACKEND"] = "agg"  # plots only go to files
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows has no "ε"
    _keep_compilations()
    _collect_garbage_rarely()
    try:
        app()
    except (ValueError, OSError) as error:
        if isinstance(error, Question):
            error.spell(command_with)
        note(f"Error: {error}")
        sys.exit(1)


def _keep_compilations() -> None:
    """Turn on our cache of compiled programs. It takes the place of JAX's, and its folder."""
    usual = platformdirs.user_cache_path("bandit-envs")
    folder = os.environ.pop("JAX_COMPILATION_CACHE_DIR", "") or usual
    os.environ.setdefault("BANDIT_ENVS_CACHE_DIR", str(Path(folder, "programs")))


def _collect_garbage_rarely() -> None:
    """Importing JAX and SciPy makes a great many objects that live on, and each look walks them."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
