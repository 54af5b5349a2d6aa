from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reviews", "0026_reruns")]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="origins_sha256",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
    ]
