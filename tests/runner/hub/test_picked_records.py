"""A form on the page of a record that a parameter has picked, run by its owner and by someone who has pulled it."""

import pytest

from tests.lab import form, html_table

pytestmark = pytest.mark.long

STEPS = "page.get_by_role('row', name='Tea').get_by_role('link').click()\npage.get_by_label('Quantity').fill('2')\npage.click('#go')"
CHANGES = {
    "nothing": ("", ""),
    "a list's default": ("<option>Express", "<option selected>Express"),
    "a box's default": ("name=wrap", "name=wrap checked"),
    "a second fee": ("<button", "<p>A handling fee of £3.00 is added to each order.</p><button"),
    "the record": ("Cocoa</h1>", "Coffee</h1>"),
}


def order(number, item):
    fields = (
        f"<input type=hidden name=item value={number}><p>Delivery fee: £0.00</p><label>Quantity <input name=qty></label>"
        "<label>Speed <select name=speed><option>Standard<option>Express</select></label>"
        "<label><input type=checkbox name=wrap> Gift wrap</label>"
    )
    return form(fields, "Place order", "/orders", f"Order {item}")


@pytest.mark.parametrize("change", CHANGES)
def test_a_blank_order_form_is_not_taken_for_the_records_data(lab, community, impatient, change):
    items = {41: "Tea", 43: "Cocoa"}
    lab.site.pages["/"] = html_table(
        ("Item", ""), [(item, f"<a href=/items/{n}>Order</a>") for n, item in items.items()]
    )
    lab.site.pages |= {f"/items/{n}": order(n, item) for n, item in items.items()}
    ada, ben = lab.member(community, "ada"), lab.member(community, "ben")
    ada.teach(STEPS, item="Tea")
    ben.pull(ada.publish())
    lab.site.pages["/items/43"] = order(43, "Cocoa").replace(*CHANGES[change])
    sent = [{"path": "/orders", "item": "43", "qty": "3", "speed": "Standard"}] * (change == "nothing")
    for user, name in ((ada, "task"), (ben, "ada/task")):
        assert (user.run(name, item="Cocoa", quantity="3").ok, lab.site.posts) == (bool(sent), sent)
