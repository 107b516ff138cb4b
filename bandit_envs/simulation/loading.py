"""Agents and options from text, as a command line or an assignment gives them."""

import ast
import inspect
import re
from functools import partial
from pathlib import Path
from typing import Any

from bandit_agents import AGENTS
from bandit_agents.forms import is_jax_class
from bandit_agents.settings import textbook_settings
from bandit_agents.user_files import load_module
from bandit_envs.problems.registry import defined_in
from bandit_envs.text import unknown

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_OWN_AGENT = re.compile(r"(?P<source>.+?\.py|[\w.]+):(?P<name>\w+)(?::(?P<settings>.*))?")
_NEXT_SETTING = re.compile(r",(?=\s*[\w-]+\s*=)(?![^()]*\))")  # a comma outside parentheses


def parse_value(text: str) -> Any:
    """A number, a list, true, false or none; anything else stays text."""
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for parse in (ast.literal_eval, float, _floats):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError):
            continue
    return text


def _floats(text: str) -> list[float]:
    return [float(part) for part in text.strip("[]()").split(",")]


def split_setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ValueError(f"Expected name=value, not {text!r}.")
    return name.strip().replace("-", "_"), value


def load_agent(text: str, folder: Path = Path(), textbook: bool = False) -> Any:
    """``ucb1``, ``ucb1:c=2,ties=random``, ``file.py:Name`` or ``module:Name``.

    The last two also take settings, after another colon. Files are relative to ``folder``.
    With ``textbook``, a setting that is left out has a fixed value and does not follow the data.
    """
    name, _, settings = text.partition(":")
    catalogue = {_plain(key): cls for key, cls in AGENTS.items()}
    catalogue |= {_plain(cls.__name__): cls for cls in AGENTS.values()}
    own = _OWN_AGENT.fullmatch(text)
    if _plain(name) in catalogue and not name.endswith(".py"):
        return _configured(catalogue[_plain(name)], settings, folder, textbook)
    if own:
        found = _attribute(own["source"], own["name"], folder)
        has_settings = own["settings"] or (
            textbook and isinstance(found, type) and textbook_settings(found)
        )
        return _configured(found, own["settings"], folder, textbook) if has_settings else found
    if name.endswith(".py"):
        raise ValueError(f"Say which class in {name} is the agent, as in {name}:MyAgent.")
    raise ValueError(f"{unknown('agent', name, AGENTS)} For your own, write file.py:Name.")


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _configured(factory: Any, settings: str | None, folder: Path, textbook: bool) -> Any:
    if not callable(factory):
        raise ValueError(f"Settings go with a class or a function, not with {factory!r}.")
    texts = dict(map(split_setting, _NEXT_SETTING.split(settings))) if settings else {}
    parameters = inspect.signature(factory).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    for name in texts:
        if name not in parameters and not takes_any:
            raise ValueError(unknown(f"{factory.__name__} setting", name, parameters))
    values = {
        name: load_agent(text.strip("() "), folder, textbook)
        if name == "agent"
        else parse_value(text)
        for name, text in texts.items()
    }
    if textbook:
        values = textbook_settings(factory) | values
    if not is_jax_class(factory):
        return partial(factory, **values)
    for name, parameter in parameters.items():
        if name not in values and parameter.default is parameter.empty and not takes_any:
            raise ValueError(f"{factory.__name__} needs the setting {name}=.")
    return factory(**values)


def _attribute(source: str, name: str, folder: Path) -> Any:
    try:
        module = load_module(source, folder)
    except ModuleNotFoundError as error:  # an error inside the module comes as an AgentError
        raise ValueError(unknown("agent or module", source, AGENTS)) from error
    return defined_in(module, name, source)
