"""What the server tells a model: its instructions, and one prompt for each role."""

from importlib.resources import files


def instructions() -> str:
    return _text_of("instructions")


def review(cases: str = "") -> str:
    """Review cases, and point a person to what may be wrong. Name the cases or a submission, if you wish."""
    return _text_of("review").format(what=cases.strip() or "the unreviewed cases that list_cases gives")


def submit(path: str = "") -> str:
    """Make a reproduction ready for review, and submit it. Give its folder, if it is not the current one."""
    return _text_of("submit").format(what=f"the reproduction in {path.strip() or 'the current folder'}")


def _text_of(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text("utf-8")
