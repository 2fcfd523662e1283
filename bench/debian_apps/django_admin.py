"""Django's admin: its database, its tasks and its cases."""

from bench.debian_apps.harness import SqliteSite, State, Task, in_other_languages

LOG_IN = """
page.goto('$site/admin/')
page.get_by_label('Username:').fill('admin')
page.get_by_label('Password:').fill('$password')
page.get_by_role('button', name='Log in').click()
"""
USER_COLUMNS = "username, first_name, last_name, email, is_active, is_staff, is_superuser"
SAVE = "page.get_by_role('button', name='Save', exact=True).click()"
USERS = "page.get_by_role('link', name='Users').click()"


class DjangoAdmin(SqliteSite):
    name = "django"
    packages = "python3-django"
    needs = ("/usr/lib/python3/dist-packages/django",)

    def state(self) -> State:
        users = self.rows(f"select {USER_COLUMNS} from auth_user")
        redirects = self.rows("select old_path, new_path from django_redirect")
        return {f"user {one['username']} {name}": str(value) for one in users for name, value in one.items()} | {
            f"redirect {one['old_path']}": one["new_path"] for one in redirects
        }


CREATE = Task(
    "create",
    f"""{LOG_IN}
page.get_by_role('row', name='Redirects').get_by_role('link', name='Add').click()
page.get_by_label('example.com').check()
page.get_by_label('Redirect from:').fill('$old')
page.get_by_label('Redirect to:').fill('$new')
{SAVE}""",
    {"old": "/winter/", "new": "/spring/"},
    lambda _, values: {f"redirect {values['old']}": values["new"]},
)
EDIT = Task(
    "edit",
    f"""{LOG_IN}{USERS}
page.get_by_role('textbox', name='Search').fill('$user')
page.get_by_role('button', name='Search').click()
page.get_by_role('link', name='$user', exact=True).click()
page.get_by_label('First name:').fill('$first_name')
page.get_by_label('Last name:').fill('$last_name')
{SAVE}""",
    {"user": "birch", "first_name": "Silver", "last_name": "Pendula"},
    lambda _, values: {f"user {values['user']} {name}": values[name] for name in ("first_name", "last_name")},
)
CLOSE = Task(
    "close",
    f"""{LOG_IN}{USERS}
page.get_by_role('link', name='$user', exact=True).click()
page.get_by_label('Active').uncheck()
{SAVE}""",
    {"user": "birch"},
    lambda _, values: {f"user {values['user']} is_active": "0"},
)
DELETE = Task(
    "delete",
    f"""{LOG_IN}{USERS}
page.get_by_role('link', name='$user', exact=True).click()
page.get_by_role('link', name='Delete', exact=True).click()
page.get_by_role('button', name='Yes').click()""",
    {"user": "birch"},
    lambda before, values: {name: None for name in before if name.startswith(f"user {values['user']} ")},
)

CASES = (
    *in_other_languages(CREATE, old="/summer/", new="/autumn/"),
    *in_other_languages(EDIT, user="cedar", first_name="Atlas", last_name="Libani"),
    *in_other_languages(CLOSE, user="douglas"),
    *in_other_languages(DELETE, user="alder"),
)
