"""WordPress: its database, its tasks and its cases."""

import re
import subprocess
from dataclasses import replace
from functools import partial
from html import unescape
from pathlib import Path

from bench.debian_apps.harness import Case, Failed, State, Task, User

# Opening the editor makes an empty "auto-draft", which no list shows.
POSTS = "from wp_posts where post_type in ('post', 'page') and post_status != 'auto-draft'"
STATE = f"""
select concat('post ', post_title), group_concat(post_status) {POSTS} group by post_title;
select concat('category ', name), group_concat(description) from wp_terms join wp_term_taxonomy using (term_id)
    where taxonomy = 'category' group by name;
select concat(user_login, ' ', meta_key), meta_value from wp_users join wp_usermeta on ID = user_id
    where meta_key in ('first_name', 'last_name', 'wp_capabilities');
select concat(user_login, ' email'), user_email from wp_users;
"""


class WordPress:
    name = "wordpress"
    packages = "wordpress wordpress-theme-twentytwentythree mariadb-server php-cli php-mysql php-xml php-mbstring"
    needs = ("/usr/share/wordpress/wp-settings.php", "/usr/bin/php", "/usr/sbin/mariadbd")

    def __init__(self, folder: Path, url: str) -> None:
        self.url, self._socket = url, folder / "db.sock"

    def sql(self, statements: str) -> list[list[str]]:
        client = ["mariadb", "--no-defaults", f"--socket={self._socket}", "--user=root", "--batch", "-N", "wordpress"]
        output = subprocess.run(client, input=statements, text=True, stdout=subprocess.PIPE, check=True).stdout
        return [line.split("\t") for line in output.splitlines()]

    def reset(self) -> None:
        tables = (table for (table,) in self.sql("show tables from seed"))
        copies = (f"delete from {table}; insert into {table} select * from seed.{table};" for table in tables)
        self.sql("set sql_mode = '';" + "".join(copies))

    def state(self) -> State:
        return {name: unescape(value) for name, value in self.sql(STATE)}


def _on(page: str, steps: str) -> str:
    return f"""
page.goto('$site/wp-admin/{page}')
page.get_by_label('Username or Email Address').fill('admin')
page.get_by_label('Password', exact=True).fill('$password')
page.get_by_role('button', name='Log In').click()
{steps}"""


def _trash(name: str, label: str, post: str) -> Task:
    steps = f"""
page.get_by_role('checkbox', name='{label}').check()
page.locator('#bulk-action-selector-top').select_option(label='Move to Trash')
page.locator('#doaction').click()
"""
    return Task(
        name,
        _on("edit.php", steps),
        {"post": post},
        lambda _, values: {f"post {values['post'].removeprefix('Select ')}": "trash"},
    )


# A user may name the checkbox's whole label as the parameter, or only the title in it.
TRASH = _trash("trash", "$post", "Select Spring fair")
TRASH_BY_TITLE = _trash("trash-by-title", "Select $post", "Spring fair")
PUBLISH = Task(
    "publish",
    _on("post-new.php", """
page.get_by_role('textbox', name='Add title').fill('$title')
page.get_by_role('button', name='Publish', exact=True).click()
page.get_by_role('region', name='Editor publish').get_by_role('button', name='Publish', exact=True).click()
"""),
    {"title": "Harbour festival"},
    lambda _, values: {f"post {values['title']}": "publish"},
)  # fmt: skip
# This teacher lingers until the notice "Post published." has gone, so the page says little but the title.
PUBLISH_SLOWLY = replace(PUBLISH, name="publish-slowly", script=PUBLISH.script + "page.wait_for_timeout(12000)")
WRITE = Task(
    "write",
    _on("post-new.php", """
page.get_by_role('textbox', name='Add title').fill('$title')
page.get_by_role('button', name='Add default block').click()
page.get_by_role('document', name='Empty block').fill('$text')
page.get_by_role('button', name='Publish', exact=True).click()
page.get_by_role('region', name='Editor publish').get_by_role('button', name='Publish', exact=True).click()
"""),
    {"title": "Harbour festival", "text": "Stalls open at ten."},
    PUBLISH.does,
)  # fmt: skip
CATEGORY = Task(
    "category",
    _on("edit-tags.php?taxonomy=category", """
page.get_by_role('textbox', name='Name').fill('$name')
page.get_by_role('textbox', name='Description').fill('$description')
page.get_by_role('button', name='Add New Category').click()
"""),
    {"name": "Boats", "description": "Sailing and rowing"},
    lambda _, values: {f"category {values['name']}": values["description"]},
)  # fmt: skip
EDIT_USER = Task(
    "edit-user",
    _on("users.php", """
page.get_by_role('link', name='$account', exact=True).click()
page.get_by_label('First Name').fill('$first')
page.get_by_label('Last Name').fill('$last')
page.get_by_role('button', name='Update User').click()
"""),
    {"account": "marta", "first": "Magdalena", "last": "Lindqvist"},
    lambda _, values: {f"{values['account']} {part}_name": values[part] for part in ("first", "last")},
)  # fmt: skip
QUICK_EDIT = Task(
    "quick-edit",
    _on("edit.php", """
page.get_by_role('row', name='$post').hover()
page.get_by_role('button', name='Quick edit “$post” inline').click()
page.get_by_role('textbox', name='Title').fill('$title')
page.get_by_role('button', name='Update').click()
"""),
    {"post": "Library hours", "title": "Opening times"},
    lambda _, values: {f"post {values['post']}": None, f"post {values['title']}": "publish"},
)  # fmt: skip


def _held(status: str, user: User) -> None:
    assert isinstance(user.site, WordPress)
    user.site.sql(f"insert into wp_options (option_name, option_value) values ('hold_posts_as', '{status}')")
    run = user.run({"title": "Winter market"})
    if run.exit_status == 0 or run.changes not in ({}, {"post Winter market": status}):
        raise Failed("WRONG", str(run))
    if not run.changes:
        raise Failed("missed", f"it did not come as far as publishing: {run}")


def _line_breaks(user: User) -> None:
    assert isinstance(user.site, WordPress)
    lines = ["Dear all", "The quay is closed", "The harbour master"]
    user.must_do(title="Winter market", text="\n".join(lines))
    ((content,),) = user.site.sql(f"select post_content {POSTS} and post_title = 'Winter market'")
    if re.findall(r"(?<=>)[A-Z][^<]+", content) != lines:
        raise Failed("WRONG", f"the post has {content}")


CASES = (
    Case("trash-dry-run", TRASH, lambda user: user.must_dry_run(post="Select Road works")),
    Case("trash-watch", TRASH, User.must_watch),
    Case("trash", TRASH, lambda user: user.must_do(post="Select Road works")),
    Case("trash-by-title", TRASH_BY_TITLE, lambda user: user.must_do(post="Road works")),
    Case("trash-a-colleagues", TRASH_BY_TITLE, lambda user: user.must_do(post="Boat show")),
    Case("write-line-breaks", WRITE, _line_breaks),
    Case("publish-held-as-draft", PUBLISH, partial(_held, "draft")),
    Case("publish-held-as-pending", PUBLISH, partial(_held, "pending")),
    Case("publish-slowly-held", PUBLISH_SLOWLY, partial(_held, "draft")),
    Case("publish-slowly", PUBLISH_SLOWLY, lambda user: user.must_do(title="Winter market")),
    Case("publish-dry-run", PUBLISH, lambda user: user.must_dry_run(title="Winter market")),
    Case("publish", PUBLISH, lambda user: user.must_do(title="Winter market")),
    Case("category", CATEGORY, lambda user: user.must_do(name="Weather", description="Storms & tides")),
    Case("edit-user", EDIT_USER, lambda user: user.must_do(account="priya", first="Padma", last="O'Neill")),
    Case("quick-edit", QUICK_EDIT, lambda user: user.must_do(post="Ferry timetable", title="Sailings in May")),
    Case("quick-edit-a-colleagues", QUICK_EDIT, lambda user: user.must_do(post="Boat show", title="Boat fair")),
)
