"""Do before the first request what its sender would otherwise wait for."""

import gc

from django.conf import settings
from django.template.loader import get_template
from django.urls import reverse

from workspaces.garbage import collect_garbage_seldom
from workspaces.rendering import code
from workspaces.text.masking import mask


def warm_up() -> None:
    """Load the views, templates and patterns that pages use, and tune the garbage collector for serving."""
    reverse("home")  # which imports every view
    _compile_templates()
    _compile_patterns()
    gc.collect()
    collect_garbage_seldom()


def _compile_templates() -> None:
    folder = settings.ASSETS_DIR / "templates"
    for path in folder.rglob("*.html"):
        get_template(path.relative_to(folder).as_posix())


def _compile_patterns() -> None:
    """Use the common lexers and secret masking once, since each compiles its patterns on first use."""
    for filename in ("a.py", "a.json", "a.csv", "a.tex"):
        code.html_block("1", filename=filename)
    code.html_block("1", language="bash")
    mask("as do the patterns of secrets")
