from typing import Any

import django.utils.timezone
from django.db import migrations, models

COUNTS = ["total", "imported", "duplicates", "failed"]


def merge(apps: Any, schema_editor: Any) -> None:
    Import, Move = apps.get_model("models_app", "Import"), apps.get_model("models_app", "Move")
    for job in Import.objects.all():
        job.stage = job.ended or "interrupted"
        job.counts = {name: getattr(job, name) for name in COUNTS}
        job.problems = [
            {"code": "file-too-large" if code == "too-large" else code, "file": file, "item": "", "detail": ""}
            for file, code in job.problems
        ]
        job.save()
    for move in Move.objects.all():
        if move.problem and move.problem["code"] == "empty":
            move.problem["code"] = "no-chats"
        kept = {name: getattr(move, name) for name in ("user_id", "stage", "percent", "counts", "updated_at")}
        Import.objects.create(kind="chats", problems=[move.problem] if move.problem else [], **kept)
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending


class Migration(migrations.Migration):
    dependencies = [("models_app", "0002_editor_answers")]

    operations = [
        migrations.AddField("import", "kind", models.CharField(default="notes", max_length=5), preserve_default=False),
        migrations.AddField("import", "stage", models.CharField(default="checking", max_length=12)),
        migrations.AddField("import", "percent", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("import", "counts", models.JSONField(default=dict)),
        migrations.AlterField("import", "updated_at", models.DateTimeField(default=django.utils.timezone.now)),
        migrations.RunPython(merge),
        *(migrations.RemoveField("import", name) for name in [*COUNTS, "ended"]),
        migrations.DeleteModel("Move"),
    ]
