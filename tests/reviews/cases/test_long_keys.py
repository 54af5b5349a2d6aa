import random

from reviews.cases import case_rows
from tests.support import acting, making

# Characters in no order, since PostgreSQL compresses what it indexes.
FOLDERS = "/".join("".join(map(chr, random.Random(n).sample(range(0x4E00, 0x9FA0), 80))) for n in range(12))


def logbook(text, folders=FOLDERS):
    pages = {
        f"pages/{folders}/{name}/same/page.md": f"# Claim {n}\n\n{text}\n" for n, name in enumerate("ab", 1)
    }
    return making.logbook(root="") | {path: page.encode() for path, page in pages.items()}


def long_keys(submission):
    cases = submission.revisions.get(is_latest=True).cases.filter(retired=False)
    return sorted(key for key in cases.values_list("key", flat=True) if not key.isascii())


def test_a_long_key_fits_postgresqls_index_and_stays_the_same(owner, challenge):
    first = long_keys(acting.submit(owner, challenge, logbook("One.")))
    assert first
    assert max(len(key.encode()) for key in first) < 2000
    assert long_keys(acting.submit(owner, challenge, logbook("Two."))) == first


def test_a_key_that_was_stored_whole_is_kept(owner, challenge, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(case_rows, "_MAX_KEY_BYTES", 2600)
        first = long_keys(acting.submit(owner, challenge, logbook("One.", FOLDERS[:600])))
    assert max(len(key.encode()) for key in first) > 1100
    assert long_keys(acting.submit(owner, challenge, logbook("Two.", FOLDERS[:600]))) == first
