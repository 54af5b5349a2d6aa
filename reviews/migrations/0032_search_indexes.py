from contextlib import suppress
from typing import Any

from django.db import DatabaseError, migrations, transaction

_ADD_CLAIM = "INSERT INTO reviews_claim_trigrams (rowid, folded) VALUES (new.id, new.folded);"
_REMOVE_CLAIM = (
    "INSERT INTO reviews_claim_trigrams (reviews_claim_trigrams, rowid, folded) "
    "VALUES ('delete', old.id, old.folded);"
)
# SQLite drops a table's triggers when a migration remakes the table, so such a migration must make them again.
_TRIGGERS = {"INSERT": _ADD_CLAIM, "DELETE": _REMOVE_CLAIM, "UPDATE": _REMOVE_CLAIM + _ADD_CLAIM}
_SEARCHED_ON_POSTGRESQL = {
    "claim_trigrams": ("reviews_claimentry", "folded"),
    "title_trigrams": ("reviews_submission", "upper(title::text)"),
    "domain_trigrams": ("reviews_submission", "upper(domain::text)"),
    "paper_trigrams": ("reviews_paper", "upper(title::text)"),
}
_CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE reviews_claim_trigrams USING fts5(folded, content='reviews_claimentry', "
        "content_rowid='id', columnsize=0, tokenize='trigram case_sensitive 1')",
        *(
            f"CREATE TRIGGER claim_trigrams_{event.lower()} AFTER {event} ON reviews_claimentry BEGIN {steps} END"
            for event, steps in _TRIGGERS.items()
        ),
        "INSERT INTO reviews_claim_trigrams (reviews_claim_trigrams) VALUES ('rebuild')",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        *(
            f"CREATE INDEX {name} ON {table} USING gin ({text} gin_trgm_ops)"
            for name, (table, text) in _SEARCHED_ON_POSTGRESQL.items()
        ),
    ],
}
_DROP = {
    "sqlite": [
        *(f"DROP TRIGGER IF EXISTS claim_trigrams_{event.lower()}" for event in _TRIGGERS),
        "DROP TABLE IF EXISTS reviews_claim_trigrams",
    ],
    "postgresql": [f"DROP INDEX IF EXISTS {name}" for name in _SEARCHED_ON_POSTGRESQL],
}


def create_indexes(apps: Any, schema_editor: Any) -> None:
    """Make them if the database can, and its user may. Search finds the same without them."""
    with suppress(DatabaseError), transaction.atomic(), schema_editor.connection.cursor() as cursor:
        for statement in _CREATE[schema_editor.connection.vendor]:
            cursor.execute(statement)


def drop_indexes(apps: Any, schema_editor: Any) -> None:
    for statement in _DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0031_quick_lists")]

    operations = [migrations.RunPython(create_indexes, drop_indexes)]
