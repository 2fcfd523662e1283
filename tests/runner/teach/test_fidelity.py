"""A task does all that its recording did, and knows a row by what picked it."""

from tests.lab import form

NEW_BILL = """<h1>Bills</h1><button id=create aria-haspopup=dialog aria-expanded=false onclick="sheet.hidden = false">Create</button>
<form id=sheet hidden method=post action=/save><label>Title <input name=title></label><input type=hidden name=payer id=payer>
<ul role=listbox aria-label=Payer onclick="payer.value = event.target.textContent"><li role=option>Chen<li role=option>Ada</ul>
<button id=go>Save</button></form>"""


def test_a_field_typed_between_a_button_and_an_option_is_kept(lab):
    lab.site.pages["/"] = NEW_BILL
    lab.teach("""
        page.get_by_role('button', name='Create').click()
        page.get_by_label('Title').fill('Cinema')
        page.get_by_role('option', name='Ada').click()
        page.click('#go')""")
    assert lab.run(title="Museum").ok and lab.site.posts == [{"path": "/save", "title": "Museum", "payer": "Ada"}]


def test_each_text_that_a_tag_input_took_is_typed(lab):
    lab.site.pages["/"] = (
        form("<label>Tags <input id=tag></label><input type=hidden name=tags id=tags>")
        + """<script>
        tag.oninput = () => tag.value.endsWith(',') && (tags.value += tag.value, tag.value = '')</script>"""
    )
    lab.teach("page.get_by_label('Tags').fill('red,')\npage.get_by_label('Tags').fill('blue,')\npage.click('#go')")
    assert lab.run().ok and lab.site.posts == lab.taught == [{"path": "/save", "tags": "red,blue,"}]


def bills(*rows):
    button = "<form method=post action=/delete/{}><button>Delete</button></form>"
    cells = "".join(f"<tr><td>{who}<td>{what}<td>{button.format(what.lower())}" for who, what in rows)
    return f"<h1>Bills</h1><table><tr><th>Who<th>What<th>{cells}</table>"


DELETE = "page.get_by_role('row').filter(has_text='Cinema').get_by_role('button', name='Delete').click()"


def test_a_row_is_known_by_the_cell_that_picked_it(lab):
    lab.site.pages["/"] = bills(("Ada", "Rent"), ("Chen", "Cinema"))
    lab.teach(DELETE)
    assert "'Cinema'" in lab.steps()[0]
    lab.site.pages["/"] = bills(("Chen", "Rent"), ("Ada", "Cinema"))
    assert lab.run().ok and lab.site.posts == [{"path": "/delete/cinema"}]


def test_a_row_is_not_tied_to_the_name_that_logged_in(lab):
    fields = "<label>User <input name=user></label><label>Password <input name=word type=password></label>"
    lab.site.pages |= {
        "/": form(fields, "Log in", "/in", "Log in"),
        "POST /in": bills(("ada", "Cinema"), ("chen", "Rent")),
    }
    log_in = (
        "page.get_by_label('User').fill('ada')\npage.get_by_label('Password').fill('pa55-word')\npage.click('#go')\n"
    )
    lab.teach(log_in + DELETE, bill="Cinema")
    assert lab.run(bill="Rent", password="pa55-word").ok and lab.site.posts[-1] == {"path": "/delete/rent"}
