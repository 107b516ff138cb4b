"""Which problem an id stands for."""

from pathlib import Path
from typing import Any

from bandit_envs.problems.ads import Ads
from bandit_envs.problems.adversarial import Adversarial
from bandit_envs.problems.base import Problem
from bandit_envs.problems.bernoulli import Bernoulli
from bandit_envs.problems.campaign import Campaign
from bandit_envs.problems.classification import Classification
from bandit_envs.problems.contextual_thumbnail import ContextualThumbnail
from bandit_envs.problems.gaussian import Gaussian
from bandit_envs.problems.linear import Linear
from bandit_envs.problems.log_replay import LogReplay
from bandit_envs.problems.page import Page
from bandit_envs.problems.piecewise import Piecewise
from bandit_envs.problems.revenue import Revenue
from bandit_envs.problems.thumbnail import Thumbnail
from bandit_envs.problems.thumbnail_title import ThumbnailTitle
from bandit_envs.problems.traffic import Traffic
from bandit_envs.text import unknown

#: `bandit_envs.register` adds to these.
PROBLEMS: dict[str, type[Problem] | Problem] = {
    "ThumbnailBandit-v0": Thumbnail,
    "AdsCTR-v0": Ads,
    "LogReplay-v0": LogReplay,
    "BernoulliBandit-v0": Bernoulli,
    "GaussianBandit-v0": Gaussian,
    "PiecewiseBandit-v0": Piecewise,
    "ContextualThumbnailBandit-v0": ContextualThumbnail,
    "ClassificationBandit-v0": Classification,
    "ThumbnailTitleBandit-v0": ThumbnailTitle,
    "LinearBandit-v0": Linear,
    "TrafficBandit-v0": Traffic,
    "RevenueBandit-v0": Revenue,
    "AdversarialBandit-v0": Adversarial,
    "CampaignBandit-v0": Campaign,
    "PageBandit-v0": Page,
}


def is_problem(value: Any) -> bool:
    """Whether it is a problem, a class of problems, or the id of one."""
    if isinstance(value, str):
        return value in PROBLEMS
    return isinstance(value, Problem) or (isinstance(value, type) and issubclass(value, Problem))


def look_up(text: str, folder: Path = Path()) -> Any:
    """Load ``file.py:Name`` or ``module:Name``. A file's path is relative to ``folder``.

    An id is returned as it is. For ``file.py:Mine-v0``, the file is run so that it can register the
    id, and then the id is returned.
    """
    from bandit_agents.user_files import load_module

    source, _, name = text.rpartition(":")
    if text.endswith(".py"):
        raise ValueError(f"Say which class in {text} is the problem, as in {text}:MyProblem.")
    if not source:
        return text
    try:
        module = load_module(source, folder)
    except ModuleNotFoundError as error:
        raise ValueError(f"Unknown environment {text!r}. {error}") from None
    if not name.isidentifier() or (is_problem(name) and not hasattr(module, name)):
        return name
    return defined_in(module, name, source)


def defined_in(module: Any, name: str, source: str) -> Any:
    """Return the module's attribute ``name``. ``source`` names the module in the error message."""
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise ValueError(f"{source}: {unknown('class', name, classes)}")
    return getattr(module, name)


def find_problem(source: Any, folder: Path = Path()) -> tuple[Any, str]:
    """The class or object behind an id or ``file.py:Name``, and its id if it has one."""
    found = look_up(source, folder) if isinstance(source, str) and ":" in source else source
    if isinstance(found, str):
        if found not in PROBLEMS:
            raise ValueError(unknown("environment", found, PROBLEMS))
        return PROBLEMS[found], found
    if not is_problem(found):
        raise ValueError(f"{source!r} is not a subclass of bandit_envs.problems.Problem.")
    return found, ""
