"""How figures and tables show themselves in Jupyter."""

import functools
import html
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def shown_once(figure: "Figure") -> "Figure":
    """A notebook shows a cell's last value, and then every open figure, which would be twice."""
    vars(figure)["_ipython_display_"] = functools.partial(_display_and_close, figure)
    return figure


def _display_and_close(figure: "Figure") -> None:
    from IPython.display import display
    from matplotlib import pyplot

    del vars(figure)["_ipython_display_"]
    display(figure)
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)
    shown_once(figure)


def table(heading: str, frame: "pd.DataFrame", note: str = "") -> str:
    """A heading, a table and a note. The class names stop "$5 or $10" from turning into maths."""
    options: dict[str, Any] = {"max_rows": 60, "float_format": "{:.5g}".format, "border": 0}
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{html.escape(heading)}</strong></p>{frame.to_html(**options)}"
        f"<p>{html.escape(note)}</p></div>"
    )
