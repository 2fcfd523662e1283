"""The examples that members share, and the predictor that the hub trains on them."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select

from trodden_platform.hub.db.statements import inserting
from trodden_platform.hub.db.tables import accounts, examples, predictors
from trodden_platform.hub.users.accounts import Account
from trodden_runner.predictor.model import Predictor
from trodden_runner.predictor.scores import score
from trodden_taskgraph import limits, signs
from trodden_taskgraph.api.predictor import SharedExample, Weights
from trodden_taskgraph.store.database import Database, now
from trodden_taskgraph.store.library.experience import MOST_READ, Example

HELD_OUT = 4  # every fourth account is always held out, so that no model is evaluated on its training data


def store_examples(connection: Connection, account: Account, shared: Sequence[SharedExample]) -> None:
    """Stores examples. One that is sent again is updated, since its label changes if its repair is rolled back."""
    rows = {one.id: {"id": one.id, "signs": signs.known(one.signs), "needed": one.needed} for one in shared}
    new = inserting(connection, examples).values(account_id=account.id, at=now())
    changes = {"needed": new.excluded.needed, "at": new.excluded.at}
    upsert = new.on_conflict_do_update(index_elements=["account_id", "id"], set_=changes)
    connection.execute(upsert, [rows[key] for key in sorted(rows)])
    newest = select(examples.c.id).filter_by(account_id=account.id).order_by(examples.c.at.desc(), examples.c.id)
    surplus = newest.offset(limits.EXAMPLES_PER_ACCOUNT).correlate(None)
    connection.execute(delete(examples).filter_by(account_id=account.id).where(examples.c.id.in_(surplus)))


def withdraw(connection: Connection, account: Account) -> None:
    connection.execute(delete(examples).filter_by(account_id=account.id))


def served(connection: Connection) -> Weights | None:
    document = connection.scalar(select(predictors.c.document).order_by(predictors.c.at.desc()).limit(1))
    return Weights.model_validate(document) if document else None


def retrain(database: Database) -> bool:
    """Trains on trusted accounts' examples. Returns whether the new model was better, and so replaced the old one."""
    from trodden_runner.predictor import training

    query = select(examples).join(accounts).where(accounts.c.trusted, ~accounts.c.suspended)
    learned, held_out = list[Example](), list[Example]()
    with database.transaction() as connection:
        current = Predictor(served(connection))
        for row in connection.execute(query.order_by(examples.c.at.desc()).limit(MOST_READ)):
            example = Example(row.id, "", 0, row.signs, outcome="failed" if row.needed else "worked")
            (learned if row.account_id % HELD_OUT else held_out).append(example)
    try:
        training.check(learned)
        training.check(held_out)
    except training.TooLittle:
        return False
    candidate = training.fit(learned, "hub")
    new, old = (score(training.judged(one, held_out)) for one in (Predictor(candidate), current))
    if new.log_loss >= old.log_loss:
        return False
    document = candidate.replace(quality=training.quality_of(new, len(held_out), "account")).data()
    with database.transaction(write=True) as connection:
        connection.execute(delete(predictors))
        connection.execute(insert(predictors).values(at=now(), document=document))
    return True
