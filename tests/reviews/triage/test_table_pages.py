"""A page that is read from the leading rows alone is the page that sorting them all gives."""

from django.http import QueryDict

from reviews.triage import table_pages
from reviews.triage.triage_addresses import table_named
from tests.support import crowding
from tests.support.acting import case_of, judge


def test_every_order_gives_the_same_pages_for_each_reader(owner, reviewer, submission, monkeypatch):
    crowd = crowding.crowd(submission, 60, 300)
    judge(reviewer, case_of(submission), "verified")  # it has the highest rank, and is done
    monkeypatch.setattr(table_pages, "MAX_ROWS_SORTED_AT_ONCE", 0)
    monkeypatch.setattr(table_pages, "PAGE_SIZE", 4)
    queries = [("cases", query) for query in ("", "state=unreviewed", "state=pending")]
    queries += [("cases", f"sort={order}") for order in ("paper", "participant", "newest")]
    queries += [("submissions", "sort=urgent")]
    for user in (owner, reviewer):
        for name, query in queries:
            table = table_named(user.memberships.get(), name, QueryDict(query))
            wanted = list(table.rows.values_list("pk", flat=True))
            last = max(1, -(-len(wanted) // 4))
            for number in {1, min(2, last), min(5, last), last}:
                page = table_pages.read_page(table, number)
                assert [row["pk"] for row in page] == wanted[4 * number - 4 : 4 * number], (query, number)
                assert page.paginator.count == len(wanted)
    assert len(wanted) == len(crowd) + 1
