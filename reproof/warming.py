"""Do before the first request what its sender would otherwise wait for."""

import gc

from django.conf import settings
from django.template.loader import get_template
from django.urls import reverse


def warm_up() -> None:
    reverse("home")  # imports every view
    folder = settings.ASSETS_DIR / "templates"
    for path in folder.rglob("*.html"):
        get_template(path.relative_to(folder).as_posix())
    # All that lives as long as the process. Searching it for garbage would stall a request now and then.
    gc.collect()
    gc.freeze()
