"""Writes Calibre-Web's settings and a small office library into a folder. usage: python seed.py FOLDER"""

import sqlite3
import sys
from importlib.util import find_spec
from pathlib import Path
from uuid import UUID

from sqlalchemy import Float, create_engine
from werkzeug.security import generate_password_hash

BOOKS = [
    ("Bookkeeping Basics", "Ada Sample", "Finance"),
    ("Travel Expenses Guide", "Ada Sample", "Finance"),
    ("Fire Drill Handbook", "Bo Example", "Safety"),
    ("Lifting Without Harm", "Bo Example", "Safety"),
    ("Price List 2019", "Cy Placeholder", "Sales"),
    ("Yearly Budget Planning", "Cy Placeholder", "Finance"),
]


def add(database, table, **values):
    marks = ", ".join("?" * len(values))
    return database.execute(f"insert into {table} ({', '.join(values)}) values ({marks})", [*values.values()]).lastrowid


def write_library(folder):
    from cps import db

    folder.mkdir()
    db.Books.__table__.c.series_index.type = Float()  # Calibre stores a number; the model says text
    engine = create_engine(f"sqlite:///{folder}/metadata.db")
    db.Base.metadata.create_all(engine.execution_options(schema_translate_map={"calibre": None}))
    with sqlite3.connect(folder / "metadata.db") as library:
        add(library, "library_id", uuid=str(UUID(int=0)))
        flags = {"flags": 1} if hasattr(db.Books, "flags") else {}
        authors, tags = {}, {}
        for number, (title, author, tag) in enumerate(BOOKS, 1):
            surname_first = ", ".join(reversed(author.split()))
            if author not in authors:
                authors[author] = add(library, "authors", name=author, sort=surname_first, link="")
            if tag not in tags:
                tags[tag] = add(library, "tags", name=tag)
            path, name, day = f"{author}/{title} ({number})", f"{title} - {author}", f"2023-03-0{number} 00:00:00"
            (folder / path).mkdir(parents=True)
            size = (folder / path / f"{name}.txt").write_text(f"{title}, by {author}\n", encoding="utf-8")
            book = add(
                library,
                "books",
                title=title,
                sort=title,
                author_sort=surname_first,
                timestamp=day,
                pubdate=day,
                last_modified=day,
                series_index=1.0,
                path=path,
                has_cover=0,
                uuid=str(UUID(int=number)),
                **flags,
            )
            add(library, "books_authors_link", book=book, author=authors[author])
            add(library, "books_tags_link", book=book, tag=tags[tag])
            add(library, "data", book=book, format="TXT", uncompressed_size=size, name=name)


def write_settings(folder):
    from cps import config_sql, constants, ub

    ub.init_db(str(folder / "app.db"))
    key, _ = config_sql.get_encryption_key(str(folder))
    config_sql.load_configuration(ub.session, key)
    admin = ub.session.query(ub.User).filter_by(name="admin").one()
    admin.password = generate_password_hash("lab-pass-123")
    admin.sidebar_view &= ~constants.DETAIL_RANDOM  # no random books above each list
    ub.session.commit()


sys.path.insert(0, find_spec("calibreweb").submodule_search_locations[0])
write_library(Path(sys.argv[1], "library"))
write_settings(Path(sys.argv[1]))
