"""A scripted model, a simulated person and a small shop, for tests of the agent."""

from urllib.parse import parse_qsl

from bench.scripted_model import ScriptedModel
from bench.server import Reply
from tests.lab import form
from trodden_runner.agent.context import Options
from trodden_runner.agent.request import TeachingRequest, begin
from trodden_runner.agent.teaching import teach
from trodden_runner.ports import Decision, Edit, Unattended

PASSWORD = "correct-horse-9"
DONE = {"reason": "It says so", "do": "done"}
LOG_IN_FORM = form(
    "<label>Username <input name=user></label><label>Password <input name=pw type=password></label>",
    "Log in",
    "/login",
    "Log in",
)
PRODUCT_FORM = form(
    "<label>Name <input name=name></label><label>Price <input name=price></label>"
    "<label>Status <select name=status><option>Draft<option>Live</select></label>",
    action="/products/add",
    heading="Add product",
)


def does(do, label="", value=""):
    """A model's answer that aims at the element whose line has those words."""
    return lambda call: {
        "reason": "It is next",
        "do": do,
        "target": call.number_of(label) if label else 0,
        "value": value,
    }


def takes(words):
    def answer(call):
        line = next(line for line in call.text.splitlines() if line.startswith("Workflow ") and words in line)
        return {"reason": "It fits", "do": "workflow", "target": int(line.split()[1].rstrip(","))}

    return answer


LOGGING_IN = (does("fill", "Username", "keeper"), does("fill", "Password", "{password}"), does("click", "button"))
ADDING = (
    does("click", "Add product"),
    does("fill", "Name", "Lamp"),
    does("fill", "Price", "19.50"),
    does("click", "Save"),
)


def shop(site):
    def log_in(request):
        right = dict(parse_qsl(request.body)).get("pw") == PASSWORD
        return Reply("", 303, {"Location": "/", "Set-Cookie": "in=1"}) if right else "<p class=error>Wrong password</p>"

    rows = "".join(
        f"<tr><td><a href=/products/{n}>{name}</a><td>{n}.00<td>Live"
        for n, name in enumerate(("Kettle", "Ladder", "Mirror"), 1)
    )
    home = (
        f"<h1>Products</h1><a href=/products/add>Add product</a><table><tr><th>Product<th>Price<th>Status{rows}</table>"
    )
    site.pages |= {"/": lambda request: home if "in=1" in request.cookie else LOG_IN_FORM, "POST /login": log_in}
    site.pages["/products/add"] = PRODUCT_FORM
    for n in (1, 2, 3):
        site.pages[f"/products/{n}"] = form(
            "<label>Price <input name=price></label>", action=f"/products/{n}", heading="Change product"
        )


def edit(do, label="", value=""):
    """A person's correction."""

    def decide(proposal):
        index = next((n for n, one in enumerate(proposal.elements) if label and label in one.title), None)
        return Decision("edit", step=Edit(do, index, value))

    return decide


class Guide(Unattended):
    """A simulated person. They give these decisions in turn, and then approve whatever is proposed."""

    present = True

    def __init__(self, *decisions, allows=True, secrets=None, meanwhile=None):
        self.decisions, self.allows, self.secrets, self.meanwhile = list(decisions), allows, secrets or {}, meanwhile
        self.proposals, self.questions = [], []

    async def approve(self, proposal):
        self.proposals.append(proposal)
        decision = self.decisions.pop(0) if self.decisions else "pause" if proposal.kind == "stuck" else "approve"
        decision = decision(proposal) if callable(decision) else decision
        decision = await decision if hasattr(decision, "__await__") else decision
        return Decision(decision) if isinstance(decision, str) else decision

    async def confirm(self, question):
        self.questions.append(question)
        return self.allows

    async def supply(self, parameter):
        return self.secrets.get(parameter.name)

    async def wait(self, instruction):
        await self.meanwhile()

    async def review(self, draft):
        return draft


def pursue(lab, goal, *answers, person=None, resume=None, params=None, endpoint=None, asked=None, path="/", **options):
    """Returns what was taught, and the model with the calls that it got."""
    params = {"password": PASSWORD} if params is None else params
    wanted = TeachingRequest(None if resume else lab.site.url + path, goal, params=params, **asked or {})
    options = Options(person or Guide(), lab.events.append, **options)
    teaching, secrets = begin(lab.home, wanted, resume and lab.home.teachings.get(resume), options)
    with ScriptedModel(*answers, otherwise=lambda call: {} if call.shape == "Description" else "") as model:
        taught = lab.wait(teach(lab.home, lab.chromium, teaching, secrets, model.endpoint(**endpoint or {}), options))
    assert not model.answers, (
        taught.text,
        lab.events,
        model.calls and model.calls[-1].text,
        getattr(options.person, "proposals", [])[-1:],
    )
    return taught, model
