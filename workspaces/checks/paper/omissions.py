"""How an author says that a part of the paper's experiment, or its size, was left out."""

from workspaces.text.patterns import CuedPattern, lazy_pattern
from workspaces.text.words import NUMBER_WORDS

_COUNT = rf"\d[\d,]{{0,9}}|{'|'.join(NUMBER_WORDS)}"
_PARTS = (
    r"(?:models?|data ?sets?|benchmarks?|tasks?|experiments?|environments?|architectures?|baselines?|"
    r"ablations?|backbones?|languages|games|domains|training|pre-?training|fine-?tuning|evaluations?|sweeps?)"
)
_ITEMS = rf"(?:{_PARTS}|samples|examples|images|prompts|questions|problems|classes|subjects|seeds|epochs)"
_DONE = (
    r"(?:re-?)?(?:run|ran|train(?:ed)?|evaluated?|attempt(?:ed)?|reproduced?|replicated?"
    r"|tested|use[ds]?|cover\w*)"
)
_WORDS = r"(?:[\w'’/-]+,? )"
_LARGE = r"(?:full|paper|large|llm|production|benchmark|imagenet)[ -]scale"

# "2 of 5 data sets" or "one of the three models".
_SOME_OF_ALL = lazy_pattern(
    rf"\b(?:only|{_DONE}|subset of) {_WORDS}{{0,2}}(?P<some>{_COUNT}) (?:out )?of "
    r"(?:the )?(?:paper['’]s |original )?"
    rf"(?P<all>{_COUNT}) {_WORDS}{{0,2}}{_ITEMS}\b"
)
_COUNT_AFTER_OF = lazy_pattern(rf" of (?:the )?(?:paper['’]s |original )?(?:{_COUNT}) ")
_WAYS_TO_LEAVE_OUT = (
    CuedPattern(rf"\bnone of the {_WORDS}{{1,3}}(?:experiments|benchmarks|ablations)\b", cues=["none of"]),
    CuedPattern(
        r"\b(?:(?:did|do|does|could|was|were) not|didn't|couldn't|cannot|unable to) (?:be able to |able to )?"
        rf"(?:re-?)?(?:run|train|attempt|evaluate) (?!one ){_WORDS}{{0,6}}{_PARTS}\b",
        cues=["not r", "not t", "not a", "not e", "not be", "n't", "unable"],
    ),
    CuedPattern(
        rf"\b{_PARTS} {_WORDS}{{0,4}}(?:was|were|is|are) (?:not (?:re-?)?(?:run|attempted|performed)"
        r"|omitted|skipped|left out|out of scope|beyond the scope)",
        cues=["not r", "not att", "not perf", "omitted", "skipped", "left out", "scope"],
    ),
    CuedPattern(
        rf"\b{_PARTS} {_WORDS}{{0,2}}results (?:was|were|is|are) not (?:reproduced|re-?run)", cues=["not re"]
    ),
    CuedPattern(
        rf"\bwe (?:omit|skip|leave out|left out)\w* {_WORDS}{{0,5}}{_PARTS}\b",
        cues=["we omit", "we skip", "we le"],
    ),
    CuedPattern(
        rf"\b(?:not|no|rather than|instead of) {_WORDS}{{0,10}}{_LARGE} {_WORDS}{{0,2}}"
        rf"(?:{_PARTS}|repl|repro|run)"
        rf"|\b{_LARGE} {_WORDS}{{1,6}}"
        r"(?:not (?:re-?)?(?:run|attempted|reproduced|claimed|tested)|beyond|out of)\b",
        cues=["scale "],
    ),
    CuedPattern(
        rf"\b(?:we|i) (?:only {_DONE}|{_DONE} only) (?:on |with )?(?:the first |a single |(?:{_COUNT}) )"
        rf"{_WORDS}{{0,2}}{_ITEMS}\b"
        rf"|\bonly {_WORDS}{{1,4}}(?:was|were) (?:tested|evaluated|run|trained)\b",
        cues=["only "],
    ),
    CuedPattern(
        rf"\b(?:subset|subsample) of (?:{_COUNT}) {_WORDS}{{0,2}}{_ITEMS}\b",
        cues=["subset of", "subsample of"],
    ),
    CuedPattern(
        r"^\W*(?:single|only one) (?:model|data ?set|task|benchmark|architecture)\b",
        cues=["single ", "only one"],
    ),
    CuedPattern(
        r"\b(?:reduced|smaller|scaled[ -]down)(?: in)?[ -](?:scale|size)\b.{0,80}?"
        r"(?:\d|\b(?:so that|because|to fit|fits?)\b)",
        cues=["reduced", "smaller", "scaled"],
    ),
    CuedPattern(
        rf"\b(?:fewer|less|smaller|shorter) {_WORDS}{{1,4}}than (?:in )?the (?:paper|original)",
        cues=["than the ", "than in the "],
    ),
)
# Every such sentence has one of these, which are much quicker to look for.
OMISSION_CUES = (
    *(
        "no ",
        "not",
        "none",
        "n't",
        "only",
        "single",
        "unable",
        "omit",
        "skip",
        " out",
        "scale",
        "than",
        "beyond",
    ),
    *("reduced", "smaller", "subs", *(f"{count} of " for count in (*NUMBER_WORDS, *range(10)))),
)
_SUBJECT = lazy_pattern(rf"{_ITEMS}|scale|size|were|was|than")
_NOT_OF_OWN_WORK = lazy_pattern(
    r"\b(?:if|should|future|(?:paper|authors?|they) (?:did|do|does|has|only|use[ds]?))\b|^\W*(?:claim|do not)"
)
_A_SCORE = lazy_pattern(
    r"\b(?:outperform|beat|win|won|best|better|improv|pass|correct|solve|fail|match|agree|success)"
)


def may_state_an_omission(text: str) -> bool:
    """Test cheaply whether a sentence, still with its markup, is worth a closer look."""
    return bool(_SUBJECT.search(text.lower()))


def states_an_omission(sentence: str) -> bool:
    """Return whether a sentence names a part that was left out, or says how few of all were used."""
    words = sentence.lower()
    names_a_part = any(way.search(words) for way in _WAYS_TO_LEAVE_OUT)
    return (names_a_part or _says_how_few(words)) and not _NOT_OF_OWN_WORK.search(words)


def _says_how_few(words: str) -> bool:
    share = _SOME_OF_ALL.search(words) if _COUNT_AFTER_OF.search(words) else None
    if share is None:
        return False
    return _value_of(share["some"]) < _value_of(share["all"]) and not _A_SCORE.search(words)


def _value_of(count: str) -> int:
    return NUMBER_WORDS.get(count) or int(count.replace(",", ""))
