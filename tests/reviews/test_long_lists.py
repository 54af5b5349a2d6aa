from reviews.models import Case
from tests.support.databases import USUAL_SQLITE_VARIABLES


def test_a_list_may_be_longer_than_sqlite_has_variables(case):
    others = range(10**6, 10**6 + USUAL_SQLITE_VARIABLES)
    keys = [case.key, *(f'"é{number}' for number in others)]
    found = Case.objects.filter(
        pk__in=[case.pk, *others], revision__in=[*others, case.revision_id], key__in=keys
    )
    assert list(found.filter(retired=False)) == [case]
    assert found.update(text="Found") == 1
    assert Case.objects.exclude(key__in=[None, *keys]).count() == Case.objects.count() - 1
