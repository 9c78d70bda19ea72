import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from sojourn.engine.examples import EXAMPLES

from .helpers import read

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=1_000, deadline=None, database=None)
settings.load_profile("long" if os.environ.get("SOJOURN_LONG_TESTS") else "quick")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the workers end together."""
    items.sort(key=lambda item: item.path.parent.name != "web")
    gc.freeze()  # what the imports made is no garbage


@pytest.fixture
def panels_only(monkeypatch):
    """A pool that will fit no natural history need not get ready to."""
    monkeypatch.setattr("sojourn.engine.workspace.pool._warm_natural_history", tuple)


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data, which belongs to others and is not in this repository."""
    folder = os.environ.get("SOJOURN_REFERENCE_DATA")
    if not folder:
        pytest.skip("set SOJOURN_REFERENCE_DATA to the reference data's folder; see docs/validation.md")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def scenario_a(reference):
    return [read((reference / f"scenario-a-{part}.csv").read_bytes()).cohort for part in ("training", "validation")]


@pytest.fixture(scope="session")
def caret(reference):
    return read((reference / "caret-psa.csv").read_bytes(), design="matched").cohort


@pytest.fixture(scope="session")
def psa(reference):
    return read((reference / "psa-simulated.csv").read_bytes()).cohort


@pytest.fixture(scope="session")
def liver():
    return EXAMPLES["liver"].read().cohort


@pytest.fixture(scope="session")
def prostate():
    return EXAMPLES["prostate"].read().cohort
