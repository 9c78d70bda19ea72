"""An address that leads nowhere."""

import dash

from sojourn.components.shared import ui
from sojourn.components.shared.ui import View


def layout(**_: str) -> View:
    return ui.page(
        "No such page", "This address leads nowhere in Sojourn.", ui.row(ui.link_button("Go home", "/", True))
    )


dash.register_page(__name__, path="/not-found", title="No such page · Sojourn", layout=layout, order=99)
