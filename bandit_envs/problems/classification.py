"""ClassificationBandit-v0."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bandit_envs.data.options import LABELLED_OPTIONS, ReadOptions
from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State
from bandit_envs.problems.shuffling import draw_order, half_bits, row_at
from bandit_envs.problems.standardising import as_observations

if TYPE_CHECKING:
    from bandit_envs.data import Source


def generated_table() -> tuple[np.ndarray, np.ndarray]:
    """2,000 made-up patients, whose right dose is a noisy linear function of four features."""
    generator = np.random.RandomState(0)  # NumPy has frozen this stream, unlike Generator's
    features = generator.standard_normal((2_000, 4))
    need = (features * [1.0, -0.8, 0.5, 0.0]).sum(axis=1) + 0.3 * generator.standard_normal(2_000)
    return features, np.digitize(need, [-0.8, 0.8])


@dataclass(frozen=True, kw_only=True, eq=False)
class Classification(Problem):
    """A labelled table as a bandit: see a row, name its class, and get 1 if that is right.

    The observation is the row's standardised features, followed by a constant 1. The regret is the
    number of mistakes. Each episode shows the rows in a new random order, and none twice. The id is
    ``ClassificationBandit-v0``.

    Args:
        data: a path, a DataFrame or a 2-D array. The default is a generated table of 2,000 patients
            and their right doses.
        horizon: the number of steps in an episode. The default, and the most, is the number of
            rows.
        **reading: the `ReadOptions` for a labelled table.
    """

    features: np.ndarray
    classes: np.ndarray

    #: The names that ``create`` takes in ``**reading``.
    reading_options = LABELLED_OPTIONS

    @classmethod
    def create(
        cls,
        *,
        data: "Source | None" = None,
        horizon: int | None = None,
        **reading: Any,
    ) -> Self:
        reading = ReadOptions.passed_to(Classification.create, reading, LABELLED_OPTIONS).given()
        labels: tuple[str, ...] = ("Low dose", "Medium dose", "High dose")
        if data is None:
            options.only_with_data(**reading)
            (features, classes), origin, report = generated_table(), "a generated table", ""
        else:
            from bandit_envs.data import read_labelled

            table = read_labelled(data, **reading)
            features, classes, labels = table.features, table.classes, table.labels
            origin, report = table.name, table.report
        rows, columns = features.shape
        observations = as_observations(features)
        bound = float(max(observations.max(), -observations.min()))
        return cls(
            features=observations,
            classes=classes,
            obs_shape=(columns + 1,),
            obs_range=(-bound, bound),
            contextual=True,
            labels=options.arm_labels(labels, len(labels)),
            horizon=options.horizon_within(horizon, rows, f"the table has {rows:,} rows"),
            longest_horizon=rows,
            origin=origin,
            report=report,
        )

    def start(self, backend: Backend) -> State:
        return self._at(draw_order(backend, len(self.classes)), 0)

    def _at(self, order: Array, position: Array) -> State:
        """Return the state: the order of the rows, and the row at this position in it."""
        rows = len(self.classes)
        return order, row_at(order, position, rows, half_bits(rows))

    def observation(self, state: State) -> Array:
        return self.features[state[1]]

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return backend.one_hot(backend.pick(self.classes, state[1]), self.num_arms)

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        return backend.pick(self.classes, state[1]) == arm

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        return self._at(state[0], time + 1)
