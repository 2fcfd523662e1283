"""Videos are judged by their frames. Whatever shows a secret on these pages is magenta, and nothing else is."""

import base64
import json

import pytest

from tests.lab import form, trodden
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task

SECRET, CODE = "Tr0ub4dor&3-horse", "492817"
STYLE = "<style>.s { color: #f0f; font: bold 24px monospace } body { margin: 30px }</style>"
COLOURS = {"secret": (255, 0, 255), "highlight": (232, 89, 12), "green": (0, 160, 0), "blue": (0, 0, 255)}
COUNT = """async ([data, colours]) => {
  const video = document.createElement("video");
  video.src = URL.createObjectURL(await (await fetch(`data:video/mp4;base64,${data}`)).blob());
  await new Promise((done, fail) => Object.assign(video, { onloadeddata: done, onerror: fail }));
  const pen = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d", { willReadFrequently: true });
  const frames = [];
  for (let time = 0; time < video.duration; time += 1 / 15) {
    await new Promise((done) => Object.assign(video, { onseeked: done, currentTime: time }));
    pen.drawImage(video, 0, 0);
    const pixels = pen.getImageData(0, 0, video.videoWidth, video.videoHeight).data;
    frames.push(Object.fromEntries(Object.entries(colours).map(([name, [r, g, b]]) => {
      let count = 0;
      for (let i = 0; i < pixels.length; i += 4)
        count += Math.abs(pixels[i] - r) + Math.abs(pixels[i + 1] - g) + Math.abs(pixels[i + 2] - b) < 120;
      return [name, count];
    })));
  }
  return frames;
}"""


def frames(lab, path):
    """For each frame as a browser plays it, how many pixels it has of each colour."""

    async def play():
        async with await (await lab.chromium.browser()).new_page() as page:
            return await page.evaluate(COUNT, [base64.b64encode(path.read_bytes()).decode(), COLOURS])

    return lab.wait(play())


def film(lab, **params):
    path = lab.folder / "run.mp4"
    result = lab.wait(run_task(lab.home, lab.chromium, Request("task", params, hub=None, video=path)))
    return result, frames(lab, path)


def most(seen, colour):
    return max(frame[colour] for frame in seen)


def banner(colour):
    return f"<div style='height: 40px; background: rgb{COLOURS[colour]}'></div>"


@pytest.mark.long
def test_a_parameter_is_seen_with_its_highlight(lab, site):
    site.pages["/"] = STYLE + form("<label>City <input name=city class=s></label>")
    lab.teach("page.get_by_label('City').fill('Lisbon')\npage.get_by_role('button').click()")
    result, seen = film(lab, city="Valparaiso")
    assert result.ok
    assert most(seen, "secret") > 200 and most(seen, "highlight") > 200
    assert seen[-1]["highlight"] == 0


@pytest.mark.long
def test_a_password_is_not_seen_when_shown_or_echoed(lab, site):
    toggle = "<button type=button onclick=\"password.type = 'text'\">Show</button>"
    site.pages["/"] = STYLE + form(f"<label>Password <input type=password name=password class=s></label>{toggle}")
    shadow = f"<p id=host></p><script>host.attachShadow({{mode: 'closed'}}).innerHTML = '{STYLE}<b class=s>{SECRET}</b>'</script>"
    site.pages["/inner"] = f"{STYLE}{banner('blue')}<p class=s>{SECRET}</p>"
    site.pages["/done"] += f"""{STYLE}{banner("green")}<p>It is <b class=s>{SECRET[:4]}<i>{SECRET[4:]}</i></b>
        <p class=s>{SECRET[:9]}…<p><input class=s value='{SECRET}'>{shadow}<p class=s id=blink>&nbsp;</p>
        <style>#made::after {{ content: '{SECRET}' }}</style><p class=s id=made></p>
        <iframe src=@OTHER/inner width=500 height=170></iframe>
        <script>setTimeout(() => blink.textContent = '{SECRET}', 150)</script>"""
    steps = f"page.get_by_label('Password').fill({SECRET!r})\npage.get_by_text('Show').click()\npage.get_by_text('Save').click()"
    lab.teach(steps)
    result, seen = film(lab, password=SECRET)
    assert result.ok
    assert seen[-1]["green"] > 10_000 and seen[-1]["blue"] > 10_000
    assert most(seen, "secret") == 0


@pytest.mark.long
@pytest.mark.parametrize("fields", [1, 6])
def test_a_one_time_code_is_not_seen(lab, site, fields):
    field = "<input name=otp aria-label='Verification code' class=s>"
    site.pages["/"] = STYLE + form(field)
    site.pages["/done"] += f"{STYLE}{banner('green')}<p class=s>{CODE[:3]} {CODE[3:]}"
    lab.teach("page.get_by_label('Verification code').fill('111222')\npage.get_by_role('button').click()")
    (secret,) = lab.home.tasks.get("task").version.secrets
    if fields > 1:
        site.pages["/"] = STYLE + form(
            field.replace("class", "maxlength=1 size=1 class") + "<input name=otp maxlength=1 size=1 class=s>" * 5
        )
    result, seen = film(lab, **{secret.name: CODE})
    assert result.ok, result.error
    assert seen[-1]["green"] > 10_000 and most(seen, "secret") == 0


@pytest.mark.long
def test_it_follows_a_new_tab_and_outlasts_a_stop(lab, site, impatient):
    site.pages["/"] = f"{banner('green')}<a href=/next target=_blank>Next</a>"
    site.pages["/next"] = form("")
    lab.teach("""
        with page.expect_popup() as opened:
            page.get_by_role('link').click()
        tab = opened.value
        tab.get_by_role('button').click()
    """)
    site.pages["/next"] = f"{banner('blue')}<h1>Settings</h1>"
    result, seen = film(lab)
    assert result.error.kind == "target-gone"
    assert most(seen, "green") > 10_000 and seen[-1]["blue"] > 10_000 and seen[-1]["green"] == 0


@pytest.mark.long
@pytest.mark.parametrize("name", ["run.webm", "missing/run.mp4", "folder.mp4"])
def test_a_bad_path_is_refused_before_the_site_is_opened(lab, site, name):
    site.pages["/"] = form("")
    lab.teach("page.get_by_role('button').click()")
    (lab.folder / "folder.mp4").mkdir()
    done = trodden("run", "task", "--json", "--video", name, cwd=lab.folder)
    assert done.returncode == 2 and name in json.loads(done.stdout)["error"]["message"]
    assert site.requests == []
