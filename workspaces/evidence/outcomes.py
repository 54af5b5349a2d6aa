"""The words for what came of checking a gate, a rule or an anchor, wherever a person or a model reads it."""

OUTCOME_WORDS = {
    "pass": "pass",
    "fail": "fail",
    "unknown": "cannot tell",
    "within": "within",
    "outside": "outside",
    "unobserved": "not observed",
    "invalid": "cannot be checked",
}
