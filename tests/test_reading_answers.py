"""Each answer does what it says, on every layout; and a report repeats none that is about a single person."""

import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

from sojourn import engine
from sojourn.components.cohorts import layout_form
from sojourn.components.report.sections import _cohort, _repeat
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.cells import Question
from sojourn.engine.cohort.columns import Columns
from sojourn.engine.cohort.corrections import guess_again

from .helpers import table_of
from .samples import INPUTS

pytestmark = pytest.mark.filterwarnings("ignore::sojourn.engine.base.errors.SetAsideWarning")
VISITS = pd.read_csv(INPUTS / "hospital" / "reference.csv")
RESULTS = VISITS.rename(columns={"afp": "result"}).assign(test="AFP")
IS_FIRST = ~VISITS.id.duplicated()


def rows(visits, **answers):
    cohort = engine.load(visits, **answers).cohort
    return list(zip(cohort.ids[cohort.person], cohort.is_case_visit, cohort.lag, cohort.results[:, 0], strict=True))


def as_ledger(visits, *personal):
    return visits.assign(**{name: visits[name].where(IS_FIRST) for name in ("id", "status", "end", *personal)})


def test_in_a_ledger_a_person_keeps_their_rows_when_their_first_is_not_read():
    is_plasma = IS_FIRST & VISITS.id.isin(["P2", "P8"])
    ledger = as_ledger(VISITS.assign(specimen=np.where(is_plasma, "plasma", "serum")))
    assert rows(ledger, only="specimen=serum") == rows(VISITS[~is_plasma])


def test_in_a_ledger_a_condition_on_the_person_holds_for_all_their_rows():
    visits = VISITS.assign(site=np.where(VISITS.id == "P2", "B", "A"))
    assert rows(as_ledger(visits, "site"), only="site=A") == rows(VISITS[VISITS.id != "P2"])


def test_words_among_the_dates_of_diagnosis_make_no_one_a_case():
    visits = VISITS.assign(status=VISITS.end.where(VISITS.status == 1).mask(VISITS.id == "P1", "no"))
    roles = {"status": "status", "end": "end"}
    with pytest.raises(Question, match="“no” on row 0"):
        engine.load(visits, **roles)
    assert rows(visits, **roles, read_as="status:no=missing") == rows(VISITS)


def test_a_status_that_is_not_available_is_not_a_case():
    visits = VISITS.assign(status=VISITS.status.astype(str).mask(VISITS.id == "P1", "n.a."))
    assert rows(visits, control="0") == rows(VISITS[VISITS.id != "P1"])


def test_any_space_may_part_the_words_for_no_result():
    assert rows(VISITS.assign(afp=VISITS.afp.astype(object).mask(IS_FIRST, "not\u00a0done"))) == rows(VISITS[~IS_FIRST])


def test_no_one_is_left_unscored_for_lack_of_a_status():
    rule, visits = (
        engine.freeze(engine.load(VISITS), "fixed"),
        VISITS.assign(status=VISITS.status.mask(VISITS.id == "P1")),
    )
    with pytest.raises(Question, match="1 of 9 people would be lost"):
        engine.apply(rule, visits)
    assert len(engine.apply(rule, engine.load(visits, control="(blank)")).table) == len(VISITS)


def test_a_second_cohort_does_not_get_one_persons_corrected_date(capsys):
    file = str(INPUTS / "hospital" / "date-1900.csv")
    assert execute(["screen", file, "--read-as", "1900-01-01=2018-10-07", "--validate", file]) == 2
    assert "--validate-read-as date:1900-01-01=missing" in capsys.readouterr().err


def test_a_test_called_total_is_no_sum():
    results = pd.concat([RESULTS.assign(test="Free", result=VISITS.afp / 5), RESULTS.assign(test="Total")])
    assert rows(results[["test", *RESULTS.columns[:-1]]], markers=["Total"]) == rows(VISITS)


def test_a_covariate_may_be_a_test_of_its_own():
    results = pd.concat([RESULTS, RESULTS.assign(test="creatinine", result=VISITS.afp + 60)])
    cohort = engine.load(results, markers="AFP", covariates="creatinine", missing=-99).cohort
    assert cohort.covariates["creatinine"].tolist() == pytest.approx(cohort.results[:, 0] + 60)


@pytest.mark.parametrize(
    ("column", "text", "value"), [("test", "Alpha-fetoprotein", "AFP"), ("result", "high", 3.6), ("id", "P11", "P1")]
)
def test_a_cell_is_read_as_something_else_in_any_column(column, text, value):
    results = RESULTS.astype(object)
    results.loc[0, column] = text
    assert rows(results, read_as=f"{column}:{text}={value}") == rows(VISITS)


def test_an_id_is_not_changed_by_an_answer_that_names_no_column():
    assert rows(VISITS, read_as="P1=missing") == rows(VISITS)


def test_a_marker_that_is_named_for_its_unit_stays_in_it():
    cells = VISITS.afp.astype(str).mask(IS_FIRST, (VISITS.afp * 1000).round().astype(str) + " ng/L")
    visits = VISITS.assign(afp=cells).rename(columns={"afp": "afp (ng/mL)"})
    with pytest.raises(Question, match="stays in ng/mL"):
        engine.load(visits, units="ng/L")
    assert rows(visits, units="ng/mL") == rows(VISITS)


@pytest.mark.parametrize(
    ("column", "answers", "scale"), [("lncrna", {}, "log"), ("log_afp", {"define": {"A": "log_afp"}}, "none")]
)
def test_the_log_is_taken_once(column, answers, scale):
    assert engine.load(VISITS.rename(columns={"afp": column}), **answers).cohort.markers[0].transform == scale


def test_the_audit_has_flagged_limits_and_words_among_times():
    visits = VISITS.assign(date=VISITS.groupby("id").cumcount() / 2, end="5", afp=VISITS.afp.astype(str))
    visits.loc[3, "afp"], visits.loc[4, "end"] = "L <2", "ongoing"
    assert engine.load(visits).audit[["row", "reason"]].to_numpy().tolist() == [
        [3, "afp: “<x” or “>x” is read as x"],
        [4, "end: text is read as a missing value"],
    ]


@pytest.mark.parametrize("answer", [{"people_sheet": "People"}, {"people_id": "id"}])
def test_an_option_of_the_people_table_needs_one(answer):
    with pytest.raises(engine.InputError, match=r"\(people="):
        engine.load(VISITS, **answer)


def test_a_condition_outlasts_a_new_guess_however_it_is_spelled():
    table = table_of(VISITS.assign(specimen="serum"))
    assert guess_again(table, Columns(), {"only": ["Specimen = serum"]}).only == ("Specimen = serum",)


def test_the_preview_rounds_what_a_program_left_long():
    shown = str(layout_form.preview(table_of("id;a;b;c\n1234567890123456;2.9999999999999996;0,30000000000000004;1.25")))
    assert re.findall(r"'(\d[\d.,]*)'", shown)[-4:] == ["1234567890123456", "3", "0,3", "1.25"]


def test_a_report_holds_no_answer_about_one_person_and_asks_for_it_again(tmp_path, capsys):
    visits = VISITS.astype(object).assign(specimen=np.where(VISITS.index % 9 == 1, "plasma", "serum"))
    visits["id"] = "mrn-" + visits.id
    visits.loc[0, "afp"], visits.loc[[11, 20, 30], "afp"] = "see Smith", "Too low"
    answers = {
        "only": ["specimen=serum", *(f"id=mrn-P{k}" for k in range(1, 9))],
        "read_as": ["see Smith=3.6", "Too low=1", "Jones=missing"],
    }
    cohort = engine.load(visits, **answers, simulated=True)
    report = engine.report(cohort, folds=1, resamples=20)
    shown = unquote(str([_cohort(report.reading, False), _repeat(report.settings)]))
    assert not re.search("mrn-|smith|jones", shown, re.IGNORECASE)
    assert all(text in shown for text in ("“Too low” is read as 1", "specimen=serum", "--only AS_BEFORE --read-as"))
    assert report.settings.cohort.simulated
    assert engine.report(cohort, folds=1, resamples=20, per_person=True).settings.cohort.columns == cohort.columns

    visits.to_csv(file := tmp_path / "visits.csv", index=False)
    (settings := tmp_path / "settings.json").write_text(report.settings.model_dump_json())
    words = ["report", str(file), "--settings", str(settings), "--out", str(out := tmp_path / "report.html")]
    assert execute(words) == 2
    assert "(--only or --read-as)" in capsys.readouterr().err
    assert execute([*words, "--read-as=see Smith=3.6", *(f"--only={one}" for one in answers["only"][1:])]) == 0
    page = unquote(out.read_text())
    assert not re.search("mrn-|see smith", page, re.IGNORECASE)
    assert f">{cohort.counts['visits']}<" in re.search(r"Visits, of 8 people.{0,80}", page)[0]


@pytest.mark.parametrize(
    ("options", "fit"), [({"markers": ["afp"]}, "multimarker"), ({"priors": {"onset_rate": {"shape": 1}}}, "natural")]
)
def test_a_report_refuses_an_option_that_none_of_its_fits_would_use(options, fit):
    with pytest.raises(engine.InputError, match=f"fits={fit}"):
        engine.report(engine.load(VISITS), **options)
