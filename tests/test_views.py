"""What the pages read from an address and put into words, without a browser."""

import pytest

from sojourn.components.policy import programme_form
from sojourn.components.shared.address import Address
from sojourn.engine.base.errors import InputError
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.presets import DiseaseSettings


def address(**typed):
    return Address("page", {f"page.{name}": [text] for name, text in typed.items()})


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("lives", "20,000", 20_000),
        ("lives", "20.000", 20_000),
        ("lives", "20 000", 20_000),
        ("seed", "0", 0),
        ("budget", "1200", 1200),
        ("budget", "1,5", 1.5),
        ("budget", "1.200", 1.2),
        ("budget", "1,200.5", 1200.5),
        ("budget", "1e-05", 0.00001),
        ("budget", " ", None),
        ("attendance", "0,125", 0.125),
        ("attendance", ".5", 0.5),
    ],
)
def test_a_number_field_is_read_as_it_was_meant(name, text, value):
    assert getattr(address(**{name: text}).settings(FrontierSettings()), name) == value


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("budget", "1,200", "Budget: “1,200” could be 1.2 or 1200"),
        ("attendance", "0.5%", "enter a number"),
        ("budget", "6 months", "enter a number"),
        ("lives", "20,5", "enter a whole number"),
    ],
)
def test_a_number_in_doubt_is_refused(name, text, reason):
    with pytest.raises(InputError, match=reason):
        address(**{name: text}).settings(FrontierSettings())


def test_a_programme_is_read_as_it_was_typed():
    disease = DiseaseSettings().disease()
    read = programme_form.read(address(a_threshold="2,5", b_fpr="7,5 %", b_interval="1,5", b_low_limit="1"), disease)
    assert (read["A"]["threshold"], read["B"]["threshold"], read["B"]["low_interval"]) == (2.5, 0.075, 3)
    for typed, field in (({"a_threshold": "1,200"}, "A: Threshold"), ({"b_fpr": "three"}, "B: False-positive rate")):
        with pytest.raises(InputError, match=f"Programme {field}"):
            programme_form.read(address(**typed), disease)
