import sys

from tests.lab import form
from trodden_taskgraph import extras


def test_the_dashboard_works_without_extras_and_its_page_for_publishing_names_one(lab, ui, monkeypatch, caplog):
    for module in {module for modules in extras.MODULES.values() for module in modules}:
        monkeypatch.setitem(sys.modules, module, None)
    lab.site.pages["/"] = form("<label>Name <input name=name></label>")
    lab.teach("page.get_by_label('Name').fill('Zed')\npage.get_by_role('button', name='Save').click()", "save")
    paths = ("/", "/teach", "/predictor", "/schedules", "/tasks/1", "/tasks/1/edit", "/tasks/1/script")
    assert {path: ui.http.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
    assert "trodden[sharing]" in ui.http.get("/tasks/1/publish").text
    assert "Reinstall" not in caplog.text
