"""An address that leads nowhere."""

from sojourn.components.shared import ui
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View

page = Page("not-found", "No such page", "This address leads nowhere in Sojourn.")


@page.layout
def layout(address: Address) -> View:
    return ui.row(ui.link_button("Go home", "/", True))
