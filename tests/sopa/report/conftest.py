import pytest

from tests.support.browser import CHROMIUM, start_browser


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs chromium")
    with start_browser() as instance:
        yield instance
