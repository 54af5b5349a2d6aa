"""Make room in the stored ranks for a lead, which weighs less than a finding and more than a broken rule."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F, Q

_LIGHTER_REASONS = 0b11111


def double_weightier_reasons(apps: Apps, schema_editor: object) -> None:
    ranks = {name: 2 * F(name) - F(name).bitand(_LIGHTER_REASONS) for name in ("blind_rank", "open_rank")}
    has_weightier = Q(blind_rank__gt=_LIGHTER_REASONS) | Q(open_rank__gt=_LIGHTER_REASONS)
    apps.get_model("reviews", "ListedCase").objects.filter(has_weightier).update(**ranks)


class Migration(migrations.Migration):
    dependencies = [("reviews", "0029_leads")]

    operations = [migrations.RunPython(double_weightier_reasons, elidable=True)]
