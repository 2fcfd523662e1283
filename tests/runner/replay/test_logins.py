import asyncio
import stat
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pyotp
import pytest

from bench.server import Reply
from tests.lab import Scripted, form, trodden
from tests.sso import FACTORS, LOG_IN, PASSWORD, SEED, WORK, to
from trodden_runner.engine import codes
from trodden_runner.teach.signing_in import TeachingProfile, sign_in
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.profiles import Profile

pytestmark = pytest.mark.usefixtures("impatient")


def skipped(lab):
    return [event.step for event in lab.events if event.state == "skipped"]


@pytest.mark.long
def test_one_log_in_serves_two_sites_and_is_done_again_when_it_ends(lab, provider, wiki, diary):
    lab.teach_source(wiki.script(LOG_IN + WORK), "wiki")
    lab.teach_source(diary.script(LOG_IN + WORK), "diary")
    provider.passwords_sent = 0
    assert lab.run("wiki", profile="work", password=PASSWORD, title="one").ok
    assert (skipped(lab), provider.passwords_sent) == ([], 1)
    for name, title in (("wiki", "two"), ("diary", "three")):
        result = lab.run(name, profile="work", title=title)
        assert (result.error, result.repairs, skipped(lab), provider.passwords_sent) == (None, [], [1, 2, 3, 4], 1)

    wiki.sessions.clear(), provider.sessions.clear()
    assert lab.run("wiki", profile="work", title="lost").error.kind == "log-in-needed"
    assert lab.run("wiki", profile="work", password=PASSWORD, title="four").ok
    assert (wiki.saved[1:], diary.saved[1:]) == ([("ada", "one"), ("ada", "two"), ("ada", "four")], [("ada", "three")])
    assert (provider.passwords_sent, lab.home.tasks.get("wiki").number) == (2, 1)

    folder = lab.home.path / "profiles"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / "work.json")] == [0o700, 0o600]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in lab.home.path.rglob("*") if path.is_file())


@pytest.mark.long
def test_a_session_that_ends_on_the_way_is_renewed(lab, provider, wiki):
    lab.teach_source(wiki.script(LOG_IN + WORK))
    lab.run(profile="work", password=PASSWORD)
    home = wiki.pages["/"]

    def last_page(_):
        wiki.sessions.clear(), provider.sessions.clear()
        wiki.pages["/"] = home
        return home

    wiki.pages["/"] = last_page
    assert lab.run(profile="work", password=PASSWORD, title="again").ok
    assert wiki.saved[2:] == [("ada", "again")]


@pytest.mark.long
def test_a_profile_is_not_used_for_another_user(lab, wiki):
    lab.teach_source(wiki.script(LOG_IN + WORK))
    lab.run(profile="work", password=PASSWORD)
    with pytest.raises(BadInput, match="as somebody else"):
        lab.run(profile="work", user_name="ben", password=PASSWORD)
    assert lab.run(profile="", user_name="ben", password=PASSWORD).ok and wiki.saved[-1][0] == "ben"


@pytest.mark.long
def test_a_page_that_guests_see_too_is_not_taken_for_a_session(lab):
    def shop(request):
        return ("" if "member" in request.cookie and (valid or lab.site.posts) else "<a href=/>Sign in</a>") + form(
            "", "Order", "/order", "Shop"
        )

    valid = True
    lab.site.pages |= {
        "/": form("<label>Password <input type=password name=p></label>", "Sign in", "/login"),
        "POST /login": to("/shop", "member=1"),
        "/shop": shop,
    }
    lab.teach(f"page.get_by_label('Password').fill('{PASSWORD}')\npage.click('#go')\npage.get_by_text('Order').click()")
    paths = []
    for valid in (True, True, False):  # noqa: B007
        lab.run(profile="work", password=PASSWORD)
        paths.append([post["path"] for post in lab.site.posts])
    assert paths == [["/login", "/order"], ["/order"], ["/login", "/order"]]


class TestGuestsAndOtherUsers:
    @pytest.fixture
    def shop(self, lab):
        shop = SimpleNamespace(user=None, invitation="<a href=/login>Sign in</a>")

        def page(request):
            menu = (
                f"<button>Signed in as {shop.user}</button> <a href=/out>Log out</a>"
                if shop.user and "s=1" in request.cookie
                else shop.invitation
            )
            return menu + form("", "Order", "/order", "Shop")

        def log_in(request):
            fields = dict(parse_qsl(request.body))
            shop.user = fields["u"] if fields["p"] == PASSWORD else None
            return to("/", "s=1")

        fields = "<label>User name <input name=u></label><label>Password <input type=password name=p></label>"
        lab.site.pages |= {"/": page, "/login": form(fields, "Sign in", "/login"), "POST /login": log_in}
        shop.steps = f"page.goto('@SITE/login')\n{LOG_IN}page.get_by_text('Order').click()"
        lab.teach(shop.steps)
        assert lab.run(profile="work", password=PASSWORD).ok
        return shop

    def paths(self, lab):
        return [post["path"] for post in lab.site.posts]

    def test_a_password_that_is_refused_in_silence_commits_nothing(self, lab, shop):
        assert (lab.run(password="an old one").error.kind, self.paths(lab)) == ("log-in-needed", ["/login"])
        assert lab.home.logins.why_not(lab.site.url) == "refused"

    @pytest.mark.long
    @pytest.mark.parametrize(
        ("user", "invitation"),
        [(None, "<a href=/login>My account</a>"), (None, "<a href=/me>My account</a>"), ("ben", "")],
    )
    def test_a_session_is_believed_only_if_it_is_this_users(self, lab, shop, user, invitation):
        shop.user, shop.invitation = user, invitation
        assert lab.run(profile="work", password=PASSWORD).ok
        assert (self.paths(lab), shop.user) == (["/login", "/order"], "ada")

    @pytest.mark.long
    def test_a_task_that_was_taught_logged_in_does_not_go_on_as_a_guest(self, lab, shop):
        lab.start = TeachingProfile(lab.home, "work")
        lab.teach("page.get_by_text('Order').click()")
        shop.user = None
        assert (lab.run(profile="work").error.kind, self.paths(lab)) == ("log-in-needed", [])

    @pytest.mark.long
    def test_teaching_as_another_user_makes_the_profile_theirs(self, lab, shop):
        lab.start = TeachingProfile(lab.home, "work")
        lab.teach(shop.steps.replace("'ada'", "'ben'"), "bens")
        with pytest.raises(BadInput, match="as somebody else"):
            lab.run(profile="work", password=PASSWORD)


def test_a_person_logs_in_by_hand_and_teaching_starts_from_there(lab, provider, wiki, diary):
    provider.factor = "push"

    async def by_hand():
        page = await lab.page()
        await page.get_by_label("User name").fill("ada")
        await page.get_by_label("Password").fill(PASSWORD)
        await page.click("#go")
        await page.get_by_text("Check your phone").wait_for()
        provider.pages["/second"] = lambda _: provider.admit("ada")  # the phone has said yes
        await page.reload()
        await page.get_by_role("heading", name="Wiki").wait_for()
        await page.close()
        await asyncio.Future()

    assert lab.wait(sign_in(lab.home, lab.chromium, "work", wiki.url, by_hand)) == [wiki.url, provider.url]
    lab.start = TeachingProfile(lab.home, "work")
    assert lab.teach_source(diary.script(WORK)).version.secrets == ()
    assert lab.run(profile="work", title="mine").ok and diary.saved[-1] == ("ada", "mine")
    assert "trodden login PROFILE" in lab.run().error.message


class TestCodes:
    def teach(self, lab, provider, wiki, factor):
        provider.factor = factor
        fills = [f"page.get_by_label('Digit {n}').fill('{digit}')" for n, digit in enumerate("135790")]
        typing = "\n".join(fills) if factor == "boxes" else "page.get_by_label('Verification code').fill('135790')"
        return lab.teach_source(
            wiki.script(f"{LOG_IN}{typing}\npage.get_by_text('Verify', exact=True).click()\n{WORK}")
        )

    @pytest.mark.sample("boxes")
    @pytest.mark.parametrize("factor", ["code", "boxes"])
    def test_a_code_is_one_step_of_the_log_in_and_is_made_from_its_seed(self, lab, provider, wiki, factor):
        task = self.teach(lab, provider, wiki, factor)
        assert [step.partition(" into")[0] for step in lab.steps()[3:5]] == ["Type {code}", "Click 'Verify'  [session]"]
        assert "135790" not in lab.export("json") and task.version.secrets[-1].one_time
        assert lab.run(profile="work", password=PASSWORD, code=f"otpauth://totp/Wiki?secret={SEED}", title="coded").ok
        assert lab.run(profile="work").ok
        assert (len(provider.codes), wiki.saved[1]) == (2, ("ada", "coded"))

    @pytest.mark.long
    def test_wide_boxes_that_are_typed_into_at_once_are_a_code_too(self, lab, provider, wiki):
        provider.factor = "boxes"
        provider.pages["/second"] = (
            FACTORS["boxes"].replace(" size=1", "").replace("Two-step verification", "One more thing")
        )
        task = lab.teach_source(
            wiki.script(
                f"{LOG_IN}page.get_by_label('Digit 0').click()\npage.keyboard.type('135790')\npage.get_by_text('Verify', exact=True).click()\n{WORK}"
            )
        )
        assert [(one.name, one.one_time) for one in task.version.secrets] == [("password", False), ("code", True)]
        assert lab.run(password=PASSWORD, code=SEED).ok

    @pytest.mark.long
    def test_a_person_is_asked_for_a_code_only_when_the_site_asks(self, lab, provider, wiki):
        self.teach(lab, provider, wiki, "boxes")
        person, before = Scripted(), provider.passwords_sent

        async def supply(parameter):
            assert (parameter.name, provider.passwords_sent) == ("code", before + 1)
            return "135 790"

        person.supply = supply
        assert lab.run(person=person, password=PASSWORD).ok

    @pytest.mark.long
    def test_a_script_can_be_taught_with_the_seed(self, lab, provider, wiki):
        provider.factor = "boxes"
        lab.teach_source(
            wiki.script(
                f"{LOG_IN}page.get_by_label('Digit 0').fill('{SEED}')\npage.get_by_text('Verify', exact=True).click()\n{WORK}"
            )
        )
        assert wiki.saved == [("ada", "Taught title")] and SEED not in lab.export("json")

    @pytest.mark.parametrize(("at", "spent", "period"), [(3010, None, 100), (3028, None, 101), (3010, 100, 101)])
    def test_a_code_that_is_about_to_end_or_was_used_waits_for_the_next(self, lab, monkeypatch, at, spent, period):
        waits = []

        async def sleep(seconds):
            waits.append(seconds)

        if spent:
            lab.home.logins.spend("code", spent)
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: at)
            patch.setattr(codes, "asyncio", SimpleNamespace(sleep=sleep))
            code = lab.wait(codes.code_from(SEED.lower(), lambda now: lab.home.logins.spend("code", now)))
        assert (code, waits) == (pyotp.TOTP(SEED).at(period * 30), [max(period * 30 - at, 0)])

    @pytest.mark.long
    def test_a_code_that_confirms_a_payment_stays_a_commit(self, lab):
        lab.site.pages |= {
            "/": form("<label>Verification code <input name=c></label>", "Confirm", "/pay"),
            "POST /pay": Reply("<h1>Paid</h1>"),
        }
        lab.teach("page.get_by_label('Verification code').fill('135790')\npage.click('#go')")
        assert lab.steps()[-1].endswith("[commit]")


def test_two_windows_save_into_one_profile(lab):
    def state(**cookies):
        return {
            "cookies": [{"name": name, "value": value, "domain": "a", "path": "/"} for name, value in cookies.items()],
            "origins": [],
        }

    profiles = lab.home.profiles
    profiles.save(Profile("work"), state(old="1", gone="1"), {})
    opened = profiles.get("work")
    profiles.save(opened, state(old="2", gone="1", first="1"), {})
    profiles.save(opened, state(old="1", second="1"), {})
    assert profiles.get("work").state == state(old="2", first="1", second="1")


class TestSecrets:
    @pytest.fixture(autouse=True)
    def taught(self, lab, wiki):
        lab.teach_source(wiki.script(LOG_IN + WORK))

    def test_a_server_keeps_them_in_a_vault(self, lab, provider, vault):
        assert trodden("secret", "set", "task", stdin=f"{PASSWORD}\r\n").returncode == 0
        assert f"password@{provider.url}  the vault" in trodden("secret", "list").stdout
        assert lab.run().ok and PASSWORD.encode() not in (lab.home.path / "vault").read_bytes()
        assert (
            "does not open" in trodden("secret", "list", env={"TRODDEN_VAULT_KEY": "another key that is long"}).stderr
        )
        trodden("secret", "delete", "task", "password")
        with pytest.raises(BadInput, match="trodden secret set task password"):
            lab.run()

    def test_each_profile_can_have_its_own(self, lab, provider, vault):
        trodden("secret", "set", "task", stdin=PASSWORD)
        trodden("edit", "task", "--profile", "other")
        trodden("secret", "set", "task", stdin="the other account's")
        assert [lab.run(profile=name).status for name in ("", None)] == ["done", "failed"]

    def test_a_keyring_that_keeps_nothing_is_not_believed(self):
        done = trodden("secret", "set", "task", stdin=PASSWORD)
        assert (done.returncode, "TRODDEN_VAULT_KEY_FILE" in done.stderr) == (1, True)
