import pytest

from tests.lab import form

FIELDS = (
    "<label>Full name <input name=name required></label><label>Postcode <input name=zip></label>"
    "<label>Day <input name=day></label><label>Amount <input name=amount></label>"
)
STEPS = """
page.get_by_label('Full name').fill('Ada Byron')
page.get_by_label('Postcode').fill('10115')
page.get_by_label('Day').fill('23.10.2026')
page.get_by_label('Amount').fill('12,50')
page.click('#go')
"""


@pytest.fixture
def claims(lab):
    lab.site.pages["/"] = form(FIELDS, heading="New claim")
    lab.teach_once(STEPS)
    return lab
