"""The messages for an agent's faults, shared by `check_agent`, `compare` and the grader."""

import contextlib
import operator
import re
import reprlib
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bandit_agents.naming import class_name

#: The most pulls of a `Stepper`. Agents count them in int32, which holds a few more.
MAX_PULLS = 2 * 10**9
#: Compiled code cannot raise an error. It returns one of these in place of the arm.
NOT_AVAILABLE, NONE_AVAILABLE = -(2**31), -(2**31) + 1
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
#: Compiled code, such as NumPy's random generators, has relative paths.
_LIBRARY_FILE = re.compile(r"\.(pyx|pxd|pxi)$|^<frozen |[/\\](site|dist)-packages[/\\]")
_OURS = {"bandit_agents", "bandit_envs"}

_IF = (
    "uses a traced value in a Python `if`, `while`, `and`, `min` or `max`. JAX runs your code once "
    "with placeholders, which are neither true nor false. Write jnp.where(condition, a, b), "
    "jnp.minimum or jnp.maximum instead."
)
_CONVERSION = (
    "turns a traced value into a Python or NumPy one. JAX runs your code once with placeholders, "
    "which hold no number. Use jnp in place of np, math, int() and float(), and arrays in place "
    "of lists. Shapes must come from `spec` or from an array's own shape."
)
_MASK = (
    "indexes with a mask, which would make a shape depend on values. "
    "Write jnp.where(mask, values, other) instead."
)
_JAX_ERRORS = {  # by name, so that checking a Python agent loads no JAX
    "TracerBoolConversionError": _IF,
    "NonConcreteBooleanIndexError": _MASK,
    "ConcretizationTypeError": _CONVERSION,
    "TracerArrayConversionError": _CONVERSION,
    "TracerIntegerConversionError": _CONVERSION,
}


class AgentError(ValueError):
    """Raised when an agent breaks the protocol, crashes, or fails a check.

    The message says what went wrong and, where that is known, how to fix it. If the agent's own
    code raised an exception, that exception is the ``__cause__``.
    """


class TakesNoMask(AgentError):
    """Raised when an agent cannot play because only some of the arms are available."""


def takes_no_mask(name: str, line: str) -> TakesNoMask:
    return TakesNoMask(
        f"{name} takes no mask, but here only some of the arms are available at a step. Write "
        f"`{line}`, and choose among the arms where `available` is true."
    )


def none_available() -> ValueError:
    return ValueError(
        "No arm is available at this step, so there is nothing to choose. Keep one arm that is "
        "always available, such as an ad of your own with no end, audience or budget."
    )


@contextlib.contextmanager
def explained(name: str, method: str) -> Iterator[None]:
    """Turn whatever an agent's method raises into an `AgentError`."""
    try:
        yield
    except AgentError:
        raise
    except (Exception, SystemExit) as error:
        raise crashed(name, method, error) from error


def crashed(name: str, method: str, error: BaseException) -> AgentError:
    kind = type(error).__name__
    fault = _JAX_ERRORS.get(kind) or f"raised {kind}: {error}".removesuffix(": ")
    return AgentError(f"{name}: {method} {fault}{line_of(error)}")


def line_of(error: BaseException) -> str:
    """Quote the last line of the user's own code in an error's traceback, if there is one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if is_users_code(file, frame.f_globals):
            source = traceback.FrameSummary(file, line, "").line
            return f"\n  {Path(file).name}, line {line}: {source}"
    return ""


def is_users_code(file: str, its_globals: dict[str, Any]) -> bool:
    package = str(its_globals.get("__name__")).split(".")[0]
    is_library = file.startswith(_LIBRARIES) or _LIBRARY_FILE.search(file)
    return not is_library and package not in _OURS


def checked_arm(name: str, arm: Any, num_arms: int, method: str = "act") -> int:
    try:
        index = operator.index(arm)
    except TypeError:
        raise not_an_arm(name, reprlib.repr(arm), method) from None
    if isinstance(arm, bool | np.bool_):
        raise not_an_arm(name, repr(arm), method)
    if not 0 <= index < num_arms:
        raise out_of_range(name, index, num_arms, method)
    return index


def not_an_arm(name: str, returned: str, method: str) -> AgentError:
    return AgentError(
        f"{name}: {method} returned {returned}, but an arm is one integer. Return the arm's index, "
        "such as the argmax of your scores, and nothing else."
    )


def out_of_range(name: str, arm: int, num_arms: int, method: str = "act") -> ValueError:
    if arm == NONE_AVAILABLE:
        return none_available()
    if arm == NOT_AVAILABLE:
        return AgentError(
            f"{name}: act ignores the mask, and returned an arm that is not available. Choose "
            "among the others, as with the argmax of where(available, scores, -inf)."
        )
    return AgentError(
        f"{name}: {method} returned arm {arm}, which is out of range: the {num_arms} arms are "
        f"numbered 0 to {num_arms - 1}. Take their number from num_arms, and count from 0."
    )


def nan_in_state(name: str, where: str) -> AgentError:
    return AgentError(
        f"{name}: there is NaN in {where}. The usual cause is 0 / 0 for an arm that was never "
        "played: divide by maximum(pulls, 1), or choose with where(pulls > 0, ...)."
    )


def require_room(pulls: int) -> None:
    """Refuse to go on once an agent's counts could overflow."""
    if pulls >= MAX_PULLS:
        raise ValueError(
            f"A Stepper can count {MAX_PULLS:,} pulls, and this one has reached that limit. Start "
            "a new one, and let it learn a sample of the recent results."
        )


def needs_unit_rewards(agent: object) -> bool:
    """Whether the agent assumes rewards from 0 to 1.

    Such an agent has the attribute ``for_other_rewards``, which names an agent to use instead.
    """
    return getattr(agent, "for_other_rewards", None) is not None


def require_unit_rewards(agent: object, reward_range: tuple[float, float] | None) -> None:
    """Raise `AgentError` if the agent assumes rewards from 0 to 1, and this range is wider.

    ``reward_range`` is the range that the environment states, or that it has just paid.
    """
    low, high = reward_range or (0, 1)
    if needs_unit_rewards(agent) and (low < 0 or high > 1):
        paid = f"{low:g}" if low == high else f"from {low:g} to {high:g}"
        raise wrong_rewards(agent, paid)


def wrong_rewards(agent: object, paid: str) -> AgentError:
    return AgentError(
        f"{class_name(agent)} assumes rewards from 0 to 1, but this environment pays {paid}. "
        f"Use {getattr(agent, 'for_other_rewards', None)} instead."
    )
