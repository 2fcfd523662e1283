from tests.lab import form
from trodden_runner.importers.chrome import parse_recording
from trodden_runner.teach import importing


def test_a_cross_origin_frame_that_is_named_like_a_tab(lab):
    lab.site.pages |= {
        "/": "<h1>Pay</h1><iframe src=@OTHER/inner></iframe>",
        "/inner": form("<label>Code <input name=c></label>"),
    }
    inner = f"http://localhost:{lab.site.port}/inner"
    steps = [
        {"type": "navigate", "url": lab.site.url},
        {"type": "change", "target": inner, "selectors": [["aria/Code"], ["input"]], "value": "A1"},
        {"type": "click", "target": inner, "selectors": [["#go"]]},
    ]
    draft = lab.wait(importing.run_script(lab.chromium, parse_recording({"steps": steps}), {}, lambda _: None))
    lab.home.tasks.save("task", draft.version, "taught", draft.defaults)
    assert lab.run(code="B2").ok
    assert lab.site.posts == [{"path": "/save", "c": "B2"}]
