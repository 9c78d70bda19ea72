from playwright.sync_api import expect

from ..helpers import small_study


def test_a_marker_that_clearly_falls_is_asked_about(user, tmp_path):
    study = small_study(1, people=150, cases=60).drop(columns="weight")
    study.assign(a=1 / study.a).to_csv(tmp_path / "study.csv", index=False)
    user.drops(tmp_path / "study.csv")
    user.sees("First answer the question above, under “With cancer, a”.")
    expect(user.page.locator("#upload-roles").get_by_role("alert")).to_contain_text("“a” seems to fall")
    user.chooses("With cancer, a", "Rises")
    user.sees("150people")
    expect(user.page.locator("#upload-roles").get_by_role("alert")).to_have_count(0)
    user.page.get_by_label("These data are simulated").check()
    user.saves()
    user.sees("Simulated data")
