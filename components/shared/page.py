"""A page: its place in the menu, its layout, and callbacks that know its address."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dash import Input, Output, State, callback, dcc

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.record import Settings
from sojourn.engine.workspace.records import StoredCohort

from . import ui, visitor
from .address import SETTLED, Address
from .choose_cohort import no_cohort, simulated_tag
from .ui import View

Body = Callable[..., View]
PAGES: dict[str, tuple["Page", Body]] = {}


@dataclass(frozen=True)
class Page:
    name: str  # its path, and the prefix of its settings in an address
    title: str
    question: str = ""  # with none, its layout makes its own heading
    menu: tuple[int, str] | None = None  # its place there, and its group
    example: str = ""  # if it needs a cohort: the example to offer
    settings: tuple[type[Settings], ...] = ()  # of its analyses
    labels: Mapping[str, str] = field(default_factory=dict)  # of the controls that are not named as their options are
    of_cohort: tuple[str, ...] = ()  # the settings that lapse when another cohort is chosen

    @property
    def path(self) -> str:
        return "/" if self.name == "home" else f"/{self.name}"

    @property
    def changed(self) -> Input:
        return Input(f"{self.name}-address", "data")

    @property
    def state(self) -> State:
        """The address as it is now, where `changed` waits for a pause in typing."""
        return State("address", "data")

    def layout(self, body: Body) -> Body:
        """Registers the page. `body` takes the address and, if the page has an `example`, the stored cohort."""
        PAGES[self.name] = self, body
        return body

    def show(self, address: Address) -> View:
        content, aside = self._content(address)
        view = ui.page(self.title, self.question, content, aside=aside) if self.question else content
        return [view, dcc.Store(id=f"{self.name}-address", data=vars(address))]

    def _content(self, address: Address) -> tuple[View, View]:
        body = self.explained(PAGES[self.name][1])
        if not self.example:
            return body(address), None
        try:
            stored = visitor.workspace().get(StoredCohort, address.cohort)
        except InputError as error:
            return [ui.problem(error) if address.cohort else None, no_cohort(self.path, self.example)], None
        return body(address, stored), simulated_tag(stored)

    def problem(self, error: InputError) -> View:
        """With the error's fields as this page's controls."""
        labels = {name: one.title for kind in self.settings for name, one in kind.options().items()} | dict(self.labels)
        named = {name: f"see “{label}”" for name, label in labels.items() if not error.message.startswith(label)}
        return ui.problem(error.worded(lambda name, _: named.get(name)))

    def explained(self, view: Body, outputs: int = 1) -> Body:
        """Show the reason in place of a view that cannot be made."""

        def guarded(*arguments: Any) -> View:
            try:
                return view(*arguments)
            except InputError as error:
                return self.problem(error) if outputs == 1 else [self.problem(error), *[None] * (outputs - 1)]

        return guarded

    def fills(
        self, *places: str, also: tuple[Input, ...] = (), follows: bool = True, **options: Any
    ) -> Callable[[Body], Body]:
        """Registers a function of the address, and of `also`. Unless it `follows`, only `also` makes it run again."""

        def register(view: Body) -> Body:
            guarded = self.explained(lambda *given: view(Address(**given[-1]), *given[: len(also)]), len(places))
            outputs = [Output(place, "children") for place in places]
            callback(*outputs, *also, *([self.changed] if follows else [SETTLED, self.state]), **options)(guarded)
            return view

        return register

    def on_click(self, button: Any, refusal: str = "", slow: bool = False) -> Callable[[Body], Body]:
        """Registers what a button does with the address. An error shows in `refusal`, or else as a notification."""

        def register(act: Body) -> Body:
            def clicked(_: object, __: None, data: dict[str, Any]) -> View:
                ui.clicked()
                return (self.explained(act) if refusal else act)(Address(**data))

            outputs = [Output(refusal, "children")] if refusal else []
            running = [(Output(button, "loading"), True, False)] if slow else None
            callback(
                *outputs, Input(button, "n_clicks"), SETTLED, self.state, running=running, prevent_initial_call=True
            )(clicked)
            return act

        return register
