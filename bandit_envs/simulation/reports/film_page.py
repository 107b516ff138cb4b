"""A film as an HTML page."""

from collections.abc import Sequence

from bandit_envs.look.pages import line_looks, templates
from bandit_envs.simulation.reports.scenes import Scenes


def film_page(scenes: Scenes, command: str | None, settings: Sequence[str]) -> str:
    template = templates("bandit_envs.simulation.reports").get_template("film.html")
    return template.render(
        title=scenes.title,
        film=scenes,
        lines=line_looks([panel.name for panel in scenes.panels]),
        command=command,
        settings=settings,
    )
