"""Tell from the name of a key, an array or a file whether it lists training or test examples.

The patterns expect lower case. They take any character but a letter as the end of a word, so that
`train_ids` has two words.
"""

import posixpath

from workspaces.text.patterns import lazy_pattern

MAX_NAME_LENGTH = 200

TRAIN_WORDS = ("train", "training")
TEST_WORDS = ("test", "testing", "eval", "evaluation", "holdout", "heldout")
SIDE_WORDS = (*TRAIN_WORDS, *TEST_WORDS)

TRAIN_WORD = lazy_pattern(r"(?<![a-z])train(?:ing)?(?![a-z])")
ID_WORD = lazy_pattern(r"(?<![a-z])(?:idxs?|indices|index(?:es)?|ids?)(?![a-z])")
GROUP_WORD = lazy_pattern(r"subject|patient|participant|speaker|user|group")
SPLIT_WORD = lazy_pattern(r"split|fold|partition|indices")
SOURCE_WORD = lazy_pattern(r"(?<![a-z])(?:source|data(?:set)?|file|path|dir|root|from|split)(?![a-z])")

_PEOPLE_WORD = lazy_pattern(r"(?<![a-z])(?:subject|patient|participant|speaker)s(?![a-z])")
_SIZE_WORD = lazy_pattern(r"(?<![a-z])(?:size|shape|count|dim|length|stat)s?(?![a-z])")
_NOT_EXAMPLES_WORD = lazy_pattern(r"label|class|token|input|feature|column|gpu|device")


def names_example_ids(name: str) -> bool:
    """Return whether a name is like `train_idx` or `test_subjects`, and not like `label_ids`."""
    name = name.lower()
    if _NOT_EXAMPLES_WORD.search(name):
        return False
    return bool(ID_WORD.search(name) or _PEOPLE_WORD.search(name))


def counterpart_names(train_name: str) -> list[str]:
    """Return the name with each word for testing in place of its word for training."""
    return [TRAIN_WORD.sub(word, train_name) for word in TEST_WORDS]


def possible_test_list_names(name: str, location: str) -> list[str]:
    """Return what the test list may be called, or nothing if `name` is not that of training examples.

    `location` is the path and keys that lead to the list. A bare name such as `train` or `train_set.txt`
    counts only where it or its location speaks of splits, and the location does not speak of sizes.
    """
    name = name.lower()
    location = location.lower()
    if not TRAIN_WORD.search(name) or len(name) > MAX_NAME_LENGTH:
        return []
    stem, _ = posixpath.splitext(name)
    is_bare = TRAIN_WORD.sub("", stem).strip("_- ") in ("", "set", "split")
    is_among_splits = SPLIT_WORD.search(f"{location}/{name}") and not _SIZE_WORD.search(location)
    if names_example_ids(name) or (is_bare and is_among_splits):
        return counterpart_names(name)
    return []
