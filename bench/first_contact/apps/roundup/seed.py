"""Makes Roundup's classic tracker in the working folder, with three people and seven issues."""

import subprocess
import sys
from pathlib import Path

from roundup import instance

ISSUES = [
    ("Printer on floor 2 jams", "bug", "in-progress", "ada"),
    ("Laptop for the new trainee", "wish", "unread", None),
    ("Heating is off in room 14", "urgent", "in-progress", "bo"),
    ("Parking card was lost", "bug", "unread", None),
    ("Invoice template has the old address", "bug", "chatting", "ada"),
    ("Shared mailbox is full", "urgent", "unread", "bo"),
    ("Kitchen tap drips", "bug", "resolved", "ada"),
]
# With `mail_debug`, messages go to a file and not to a mail server.
SETTINGS = "tracker_web=http://127.0.0.1:@PORT/,mail_domain=example.com,mail_host=127.0.0.1,mail_debug=mail.log"

admin = [str(Path(sys.executable).with_name("roundup-admin")), "-i", Path("tracker").resolve()]
# Release 2.1 does not find its own templates after pip has installed it, but it does look in the working folder.
templates = next(Path(sys.prefix).rglob("share/roundup/templates"))
subprocess.run([*admin, "install", "classic", "sqlite", SETTINGS], cwd=templates, check=True)
subprocess.run([*admin, "initialise", "lab-pass-123"], check=True)

db = instance.open("tracker").open("admin")
db.tx_Source = "cli"
for name in ("ada", "bo", "cy"):
    db.user.create(username=name, realname=f"{name.title()} Sample", address=f"{name}@example.com", roles="User")
for title, priority, status, owner in ISSUES:
    db.issue.create(title=title, priority=priority, status=status, assignedto=owner)
db.commit()
db.close()
