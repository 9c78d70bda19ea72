"""A figure for Python's users."""

from functools import partialmethod

from plotly import graph_objects

_CONFIG = {"showSendToCloud": False}


class PrivateFigure(graph_objects.Figure):  # type: ignore[misc]
    """A Plotly figure whose toolbar does not offer to upload it, patients and all."""

    show = partialmethod(graph_objects.Figure.show, config=_CONFIG)
    to_html = partialmethod(graph_objects.Figure.to_html, config=_CONFIG)
    write_html = partialmethod(graph_objects.Figure.write_html, config=_CONFIG)

    def _ipython_display_(self) -> None:
        self.show()
