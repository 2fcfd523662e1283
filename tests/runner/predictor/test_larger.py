"""The encoder and the language model: really trained, on made-up examples, and then used by real runs."""

import json
import math

import pytest

from bench.scripted_model import ScriptedModel, completion
from bench.server import Reply
from tests.examples import made_up
from tests.lab import form, trodden
from tests.real_model import real_model, with_pytorch
from trodden_runner.predictor import choice
from trodden_runner.predictor.language.running import Language

PAGE = form("<label>Note <input name=n></label>")
TINY_CLIP = """
import sys, transformers as t
half = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2)
t.CLIPModel(t.CLIPConfig(text_config=half, vision_config=half, projection_dim=8)).save_pretrained(sys.argv[1])
open(sys.argv[1] + "/preprocessor_config.json", "w").write('{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.3, 0.3, 0.3]}')
"""


@pytest.fixture
def task(lab):
    lab.site.pages["/"] = PAGE
    return lab.teach_once("page.get_by_label('Note').fill('hello')\npage.click('#go')")


@pytest.mark.long
def test_pictures_are_kept_only_on_request(lab, task, monkeypatch):
    lab.run()
    monkeypatch.setenv("TRODDEN_EXPERIENCE", "pictures")
    lab.run()
    pictures = [one.picture[:4] for one in lab.home.experience.newest(pictures=True)]
    assert pictures[:3] == [b""] * 3 and pictures[-1] == b"\x89PNG"


@pytest.mark.long
def test_the_encoder_learns_from_a_clip_and_runs_through_onnx(lab, task):
    lab.home.experience.add(made_up(200), task.id, None)
    with_pytorch("-c", TINY_CLIP, lab.folder / "clip")
    with_pytorch("-m", "trodden", "predictor", "train", "--model", "encoder", "--base", lab.folder / "clip")
    encoder = choice.larger(lab.home, "encoder")
    unseen = made_up(40, seed=2)
    assert [encoder.risk(one) > 0.5 for one in unseen] == [one.needed for one in unseen]

    lab.site.pages["/"] = PAGE.replace("<button", "<button class=beta")
    words = ("-m", "trodden", "run", "task", "--ask", "predicted", "--json")
    done = with_pytorch(*words, env={"TRODDEN_PREDICTOR": "encoder"}, status=3)
    assert json.loads(done.stdout)["error"]["kind"] == "left-to-person" and "default model" not in done.stderr

    lab.site.pages["/"] = PAGE
    (choice.folder_in(lab.home, "encoder") / "network.onnx").write_bytes(b"cut off")
    done = trodden(*words[2:], env={"TRODDEN_PREDICTOR": "encoder"})
    assert done.returncode == 0 and "is damaged" in done.stderr and "default model predicts" in done.stderr


@pytest.mark.long
def test_a_language_model_is_fine_tuned_and_answers_through_an_endpoint(lab, task, monkeypatch):
    lab.home.experience.add(made_up(70), task.id, None)
    with_pytorch("-m", "trodden", "predictor", "train", "--model", "language")
    folder = choice.folder_in(lab.home, "language")
    assert not [path for path in folder.iterdir() if path.suffix in (".bin", ".pt", ".pkl")]
    unseen = list({one.needed: one for one in made_up(20, seed=2)}.values())
    with real_model(str(folder)) as (url, _):
        monkeypatch.setenv("TRODDEN_PREDICTOR_URL", url)
        risks = {one.needed: lab.wait(Language.configured(folder).weigh(one)) for one in unseen}
    assert risks[False] < 0.15 < risks[True]


def test_its_risk_comes_from_the_endpoints_probabilities(lab):
    reply = json.loads(completion("<agent_continue>").body)
    places = ({"<": 1}, {"agent": 0.75, "ask": 0.25})
    tops = ([{"token": token, "logprob": math.log(chance)} for token, chance in one.items()] for one in places)
    reply["choices"][0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top} for top in tops]}
    with ScriptedModel(Reply(json.dumps(reply), 200, completion("").headers)) as server:
        risk = lab.wait(Language(server.endpoint()).weigh(made_up(1)[0]))
    assert risk == pytest.approx(1 / 18)  # odds of 1 to 3, less training's tilt of 17 to 3


@pytest.mark.parametrize(("url", "status", "says"), [("", 2, "on this machine"), ("@", 0, "default model predicts")])
def test_without_a_trained_model_at_hand_the_user_is_told(task, url, status, says):
    with ScriptedModel(otherwise=lambda _: "Hello!") as server:
        env = {"TRODDEN_PREDICTOR": "language", "TRODDEN_PREDICTOR_URL": url and server.endpoint().url}
        done = trodden("run", "task", "--ask", "predicted", env=env)
    assert done.returncode == status and says in done.stderr


def test_training_without_pytorch_says_what_to_install(lab, task):
    lab.home.experience.add(made_up(200), task.id, None)
    done = trodden("predictor", "train", "--model", "encoder")
    assert done.returncode == 1 and "trodden[train]" in done.stderr
