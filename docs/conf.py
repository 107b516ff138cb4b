"""The settings for ``sphinx-build -W docs site``."""

import re
from pathlib import Path
from typing import Any

from sphinx.util.inspect import signature as signature_of
from sphinx.util.inspect import stringify_signature

from bandit_agents import Agent, Stepper
from bandit_envs.problems import PROBLEMS, Backend

project = html_title = "bandit-envs"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright = "furo", False
default_role = "code"
myst_enable_extensions, myst_heading_anchors = ["html_image"], 3
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints, autodoc_preserve_defaults = "none", True
napoleon_use_ivar = True


def add_the_readme(app: Any, name: str, source: list[str]) -> None:
    """The site's first page opens with the README, whose links start from the folder above."""
    if name == "index":
        readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
        readme = readme.replace("](examples/", "](../examples/").replace("](docs/", "](")
        source[0] = readme.replace('src="docs/', 'src="') + source[0]


def offer_examples(app: Any, name: str, source: list[str]) -> None:
    """The examples are not pages of the site, so a link to one downloads it."""
    source[0] = source[0].replace("](../examples/", "](path:../examples/")


def show_file_names(app: Any, name: str, source: list[str]) -> None:
    """MyST ignores the ``title="mine.py"`` of a code fence, so make it the block's caption."""
    fence = re.compile(r'^```(\w+) title="(\S+)"$', re.MULTILINE)
    source[0] = fence.sub(r"```{code-block} \1\n:caption: \2\n", source[0])


def correct_signature(
    app: Any, kind: str, name: str, documented: Any, options: Any, shown: str | None, *more: Any
) -> tuple[str, str] | None:
    """Show a class as its users call it, where autodoc would show something else."""
    if kind != "class" or not shown:
        return None
    if issubclass(documented, Stepper):  # autodoc reads its __new__, which takes anything
        signature = signature_of(documented.__init__, bound_method=True)
        return stringify_signature(signature, show_annotation=False), ""
    is_a_result = name.startswith("bandit_envs.experiments.")
    if is_a_result or documented in (Agent, Backend, *PROBLEMS.values()):  # users never call these
        return "", ""
    return None


def setup(app: Any) -> None:
    app.connect("source-read", add_the_readme)
    app.connect("source-read", offer_examples)
    app.connect("source-read", show_file_names)
    app.connect("autodoc-process-signature", correct_signature)
