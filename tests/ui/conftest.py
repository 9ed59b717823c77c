import pytest


@pytest.fixture(scope="module")
def browser(chromium):
    from tests.ui.labeller import launch

    with launch(chromium) as launched:
        yield launched


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []
