"""With no mouse, at a phone's width."""

from playwright.sync_api import expect

from ..test_reading import INPUTS

_IS_SHOWN = """() => {
    const box = document.activeElement.getBoundingClientRect();
    return box.left >= 0 && box.right <= innerWidth && box.bottom > 0 && box.top < innerHeight;
}"""


def tab_to(user, role, name):
    """Every stop on the way must be on the screen."""
    target = user.page.get_by_role(role, name=name).first
    expect(target).to_be_attached()
    for _ in range(60):
        user.page.keyboard.press("Tab")
        user.page.wait_for_function(_IS_SHOWN)  # the menu slides in
        if target.evaluate("one => one === document.activeElement"):
            return target
    raise AssertionError(f"Tab never reaches {name}")


def test_from_a_file_to_a_saved_table_and_a_patient(new_user):
    user = new_user(390, 800)
    page, press = user.page, user.page.keyboard.press
    user.sees("Find cancer early")
    menu = tab_to(user, "button", "Menu")
    press("Enter")
    expect(menu).to_have_attribute("aria-expanded", "true")
    press("Escape")
    expect(page.locator("#navigation")).to_be_hidden()
    tab_to(user, "link", "Upload a cohort").press("Enter")
    expect(page.locator("main")).to_be_focused()

    with page.expect_file_chooser() as chooser:
        tab_to(user, "button", "Choose a CSV").press("Enter")
    chooser.value.set_files(INPUTS / "clean.csv")
    tab_to(user, "radio", "A whole cohort").press("Space")
    tab_to(user, "button", "Save the cohort").press("Enter")
    tab_to(user, "link", "Compare screening rules").press("Enter")

    expect(page.locator(".opens-controls + .controls")).to_be_hidden()
    tab_to(user, "button", "Settings").press("Enter")
    expect(page.locator(".opens-controls + .controls")).to_be_visible()
    tab_to(user, "tab", "Curves").press("ArrowRight")
    user.sees("Two operating points")
    assert page.locator(".table").first.evaluate("table => table.scrollWidth <= table.clientWidth")
    with page.expect_download() as download:
        tab_to(user, "button", "CSV").press("Enter")
    header, first, *_ = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert header.startswith('"Rule","6 months"')
    assert first.startswith('"PEB on afp","')

    tab_to(user, "button", "Menu").press("Enter")
    tab_to(user, "link", "Patient").press("Enter")
    user.sees("was diagnosed")
    tab_to(user, "textbox", "Person").press_sequentially("P08")
    expect(page.locator("[data-combobox-selected]:visible")).to_have_text("P08 (case)")
    press("Enter")
    expect(user.lead).to_contain_text("Person P08 was diagnosed")
    with page.expect_download() as download:
        tab_to(user, "button", "SVG").press("Enter")
    assert download.value.path().read_text().startswith("<svg")
