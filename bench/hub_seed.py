"""Fills a PostgreSQL hub with made-up tasks and runs, in SQL, as publishing and reporting them would have."""

import json
import random
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any

import psycopg
from wordfreq import top_n_list

from trodden_platform.hub.db.store import open_postgresql
from trodden_platform.hub.tasks.embeddings import sign_bits
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match.embedding import DIMENSIONS
from trodden_taskgraph.search.keywords import index_words, query_words
from trodden_taskgraph.sharing import crowd

STEPS = 12
TASKS_A_SITE, TASKS_AN_ACCOUNT = 100, 10
SKEW = 3  # a tenth of the tasks get nearly half of the runs, and a thousandth get a tenth
SHUFFLE = 1_000_003  # a prime, so that popularity has nothing to do with a task's id
BULK = ("task_words", "edges", "reports", "sightings")  # their indexes are built after their rows

SEED = """
INSERT INTO accounts SELECT n, 'user' || n, n % 5 > 0, false, now() FROM generate_series(1, {accounts}) n;
INSERT INTO tokens SELECT md5(name), id, encode(sha256(name::bytea), 'hex'), '', now() FROM accounts;

CREATE TEMP TABLE runs AS
SELECT n, 1 + floor({tasks} * random() ^ {skew})::bigint * {shuffle} % {tasks} AS task_id,
    1 + floor({accounts} * random())::int AS account_id, now() - random() * interval '10 days' AS at
FROM generate_series(1, {runs}) n;
INSERT INTO reports (account_id, id, task_id, version, validation, repairs, at, kept_from)
SELECT account_id, md5(n::text), task_id, 1, false, 0, at, at FROM runs;
INSERT INTO sightings (task_id, account_id, version, troubled, seen_at, steps, at)
SELECT task_id, account_id, 1, false, max(at),
    ('[' || rtrim(repeat('["followed",' || extract(epoch FROM max(at)) || '],', {steps}), ',') || ']')::json, max(at)
FROM runs GROUP BY task_id, account_id;

CREATE TEMP TABLE said AS
SELECT task_id, word, idea FROM (
    SELECT n / 8 AS task_id, floor({words} ^ random())::int AS rank FROM generate_series(8, 8 * {tasks} + 7) n
) picks JOIN vocabulary USING (rank);
INSERT INTO tasks (id, owner_id, name, description, visibility, origin, head, condition, users, seen_at, updated_at)
SELECT task_id, 1 + task_id / {tasks_an_account} % {accounts}, 'task' || task_id, description, 'public', origin, 1,
    'healthy', coalesce(users, 0), coalesce(seen_at, now()), now()
FROM (SELECT task_id, string_agg(word, ' ') AS description FROM said GROUP BY task_id) described
JOIN forms ON site = task_id % {sites}
LEFT JOIN (SELECT task_id, count(*) AS users, max(at) AS seen_at FROM sightings GROUP BY task_id) seen USING (task_id);
INSERT INTO versions (task_id, number, id, document, step_ids, steps, copy, forked, created_at, visibility, owner_id)
SELECT id, 1, digest, document, step_ids, {steps}, md5(name), false, now(), 'public', owner_id
FROM tasks JOIN forms USING (origin);
INSERT INTO checks (task_id, due_at, confirmed, hosted_after) SELECT id, seen_at, false, now() FROM tasks;
INSERT INTO task_words
SELECT idea, task_id FROM said UNION SELECT unnest(words || name::text), id FROM tasks JOIN forms USING (origin);

CREATE TEMP TABLE graphs AS
SELECT id, owner_id, origin, pg_temp.digest(owner_id::text, 'public', 'None', origin) AS graph FROM tasks;
INSERT INTO edges SELECT id, json_array_elements_text(step_ids), graph FROM graphs JOIN forms USING (origin);
INSERT INTO repairs (id, graph, origin, step_id, way, variant, status, proposer_id, owner_id, rejected,
    validation_only, changed_at, visibility)
SELECT DISTINCT ON (graph) pg_temp.digest(graph, step_ids ->> 1, way), graph, origin, step_ids ->> 1, way, repair,
    'promoted', 1, owner_id, false, false, now(), 'public'
FROM graphs JOIN forms USING (origin) WHERE id % 11 = 0;
INSERT INTO votes SELECT id, n, true, now() FROM repairs, generate_series(2, 3) n;
"""
SCAFFOLD = """
CREATE TEMP TABLE vocabulary (rank int, word text, idea text);
CREATE TEMP TABLE forms (site int, origin text, digest text, document json, step_ids json, words text[], way text,
    repair json);
CREATE FUNCTION pg_temp.digest(VARIADIC parts text[]) RETURNS text LANGUAGE sql
    RETURN left(encode(sha256(array_to_string(parts, chr(10))::bytea), 'hex'), 32);
SET session_replication_role = replica;
SET work_mem = '256MB';
SET maintenance_work_mem = '512MB';
SELECT setseed(0.5);
"""


@cache
def vocabulary() -> list[str]:
    """English words, the commonest first. Descriptions draw on them by Zipf's law."""
    words = top_n_list("en", 20_000)[300:]
    return [word for word in words if word.isascii() and word.isalpha() and len(query_words(word)) == 1]


def _element(name: str, heading: str, place: int) -> dict[str, Any]:
    return {
        "role": "button",
        "tag": "button",
        "name": name,
        "attributes": {"id": name.lower().replace(" ", "-"), "class": "button button--primary"},
        "section": [heading],
        "region": "main",
        "path": f"/html[1]/body[1]/div[1]/main[1]/form[1]/p[{place}]/button[1]",
        "box": [351, 47 * place, 250, 33],
    }


@cache
def form(site: int) -> Version:
    """The document of a site's tasks: twelve steps, each with its fingerprint, locators and pruned tree."""
    chance = random.Random(site)

    def label() -> str:
        return " ".join(chance.choices(vocabulary()[:5_000], k=2)).capitalize()

    start = {"page": {"url": "/"}}
    body: list[dict[str, Any]] = [{"step": {"action": {"do": "open"} | start, "effect": "read"}, "variants": [start]}]
    headings = [label() for _ in range(3)]
    for number in range(1, STEPS):
        name, heading = label(), headings[number // 4]
        locators = [[{"by": "role", "role": "button", "name": {"text": name}, "exact": True}]]
        tree = {"heading": heading, "others": [label() for _ in range(12)]}
        tree["form"] = [_element(label(), heading, place) for place in range(2, 7)]
        variant = start | {"target": {"element": _element(name, heading, 1), "locators": locators}, "tree": tree}
        step = {"action": {"do": "click"}, "target": {"role": "button", "name": name}, "effect": "read"}
        body.append({"step": step, "variants": [variant]})
    nodes = [node | {"node": "step"} for node in body]
    return Version.model_validate({"site": {"main": f"https://site{site}.example"}, "body": nodes})


@cache
def digest(site: int) -> str:
    return form(site).digest()


def repair(site: int) -> dict[str, Any]:
    """Of step 2."""
    variant = form(site).body[1].taught.data()
    variant["target"]["element"]["name"] += " now"
    return variant


@cache
def _form_row(site: int) -> tuple[Any, ...]:
    version = form(site)
    way = crowd.repair_key(version.body[1].taught.model_validate(repair(site)))
    documents = map(json.dumps, (version.data(), [node.step.digest() for node in version.body]))
    words = index_words("", "", version)
    return site, version.site["main"], digest(site), *documents, words, way, json.dumps(repair(site))


@dataclass(frozen=True)
class World:
    tasks: int
    runs: int

    @property
    def accounts(self) -> int:
        return max(3, self.tasks // TASKS_AN_ACCOUNT)

    @property
    def sites(self) -> int:
        return max(1, self.tasks // TASKS_A_SITE)

    def pick(self, chance: random.Random) -> tuple[str, int]:
        """A task's name and site, as popular as it is among the seeded runs."""
        task = 1 + int(self.tasks * chance.random() ** SKEW) * SHUFFLE % self.tasks
        return f"user{1 + task // TASKS_AN_ACCOUNT % self.accounts}/task{task}", task % self.sites

    def token(self, chance: random.Random) -> str:
        return f"user{chance.randint(1, self.accounts)}"

    def seed(self, url: str) -> None:
        with closing(open_postgresql(url)), psycopg.connect(url, autocommit=True) as connection:
            cursor = connection.cursor()
            cursor.execute(SCAFFOLD)
            with cursor.copy("COPY vocabulary FROM STDIN") as copy:
                for rank, word in enumerate(vocabulary(), 1):
                    copy.write_row((rank, word, query_words(word)[0]))
            with cursor.copy("COPY forms FROM STDIN") as copy:
                for site in range(self.sites):
                    copy.write_row(_form_row(site))
            rebuild = [statement for table in BULK for statement in _drop_indexes(cursor, table)]
            sizes = {"tasks": self.tasks, "runs": self.runs, "accounts": self.accounts, "sites": self.sites}
            shape = {"skew": SKEW, "shuffle": SHUFFLE, "steps": STEPS, "tasks_an_account": TASKS_AN_ACCOUNT}
            cursor.execute(SEED.format(**sizes, **shape, words=len(vocabulary())))
            # Random vectors cost a search as much to sift as real ones, but are near to nothing.
            with cursor.copy("COPY meanings (task_id, signs, vector) FROM STDIN") as copy:
                for task in range(1, self.tasks + 1):
                    vector = random.Random(task).randbytes(DIMENSIONS)
                    copy.write_row((task, sign_bits(vector), vector))
            for statement in (*rebuild, "DISCARD TEMP", "VACUUM (ANALYZE, PROCESS_TOAST false)", "CHECKPOINT"):
                cursor.execute(statement)


def _drop_indexes(cursor: psycopg.Cursor[Any], table: str) -> list[str]:
    """Returns the statements that make them again."""
    indexes = cursor.execute("SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s", [table]).fetchall()
    for name, _ in indexes:
        cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}" if name == f"pk_{table}" else f"DROP INDEX {name}")
    return [*(made for _, made in indexes), f"ALTER TABLE {table} ADD PRIMARY KEY USING INDEX pk_{table}"]
