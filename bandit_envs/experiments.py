"""The functions of `simulation` and `advice` that users call, and what they return.

Each name loads on first use, so that `advise` loads no JAX, and `compare` neither gymnax nor
Matplotlib.
"""

from typing import TYPE_CHECKING, Any

from bandit_envs import advice, simulation

if TYPE_CHECKING:
    from bandit_envs.advice import *  # noqa: F403
    from bandit_envs.simulation import *  # noqa: F403
else:
    __all__ = [*simulation.__all__, *advice.__all__]

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(simulation if name in simulation.__all__ else advice, name)

    def __dir__() -> list[str]:
        return __all__
