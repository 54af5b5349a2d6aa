"""The names that code gives to measured results, and to values that are not the author's measurements."""

import ast

from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.syntax import Function, in_words
from workspaces.text.patterns import lazy_pattern

_COMMENT_LINES_READ = 3  # above a statement

# All of these are searched for in what `in_words` gives.
_METRIC = lazy_pattern(
    r"\b(acc\d?s?|accuracy|accuracies|f1s?|auc|auroc|auprc|bleu\d?|rouge\w?|fid|lpips|psnr|ssim|m?iou|dice|ndcg"
    r"|mrr|perplexity|ppl|r?mse|mae|r2|precision|recall|wer|top[15]|speedups?|throughput|latency|p val(ue)?s?"
    r"|(success|win|error|pass|hit|refusal) rates?|asr|sharpe|spearman|pearson)\b"
)
_VAGUE_METRIC = lazy_pattern(
    r"\b(scores?|loss(es)?|errors?|results?|metrics?|performance|gain|improvement)\b"
)
_SETTING = lazy_pattern(
    r"\b(thresh\w*|tol\w*|[ar]tol|eps\w*|min|max|limits?|lim|bounds?|weights?|lambda|coef\w*|scale|config\w*|cfg"
    r"|defaults?|param\w*|args|init\w*|best|margin|ticks?|[xy]ticks?|bins|grid|levels?|colou?rs?|budget|cutoff"
    r"|criteria|gates?|range|priors?|lr|settings?|options?|fixture|examples?|demo|floor|ceiling|required?)\b"
)
_THE_PAPERS = lazy_pattern(
    r"\b(papers?|reported|published|orig(inal)?|ref(erence)?s?|expected|targets?|claimed|golden"
    r"|literature|authors?|official"
    r"|et al|arxiv|sota|table ?\d+\w?|tab\d|fig(ure)? ?\d+ (data|values)|theor\w+|truth|true"
    r"|known|digiti[sz]ed|transcribed|source)\b"
)


def is_metric(name: str, *, loosely: bool = False) -> bool:
    """Return whether a name is a result's, such as `test_acc`. Loosely, so is such as `score` or `loss`."""
    words = in_words(name)
    return bool(_METRIC.search(words) or (loosely and _VAGUE_METRIC.search(words))) and not is_setting(name)


def is_setting(name: str) -> bool:
    return bool(_SETTING.search(in_words(name)))


def is_the_papers(label: str) -> bool:
    """Return whether a name, a legend or a comment credits its values to the paper, or only expects them."""
    return bool(_THE_PAPERS.search(in_words(label)))


def is_labelled_as_given(program: Program, value: ast.AST) -> bool:
    """Return whether the names or comments around a value call it the paper's, or a setting."""
    is_in_statement = True
    for node in (value, *program.ancestors(value)):
        if isinstance(node, Function | ast.ClassDef):
            if is_the_papers(node.name) or is_setting(node.name) or node.name.lower().startswith("test"):
                return True
        elif is_in_statement:
            name = program.name_given_to(node)
            if is_the_papers(name) or is_setting(name):
                return True
            if isinstance(node, ast.stmt):
                is_in_statement = False
                if any(map(is_the_papers, _comments_on(program, node, value))):
                    return True
    return is_the_papers(program.name)


def _comments_on(program: Program, statement: ast.stmt, value: ast.AST) -> list[str]:
    """Return the comments just above a statement, on its first line and on the line of a value in it."""
    start = max(statement.lineno - 1 - _COMMENT_LINES_READ, 0)
    lines = [*program.lines[start : statement.lineno], program.lines[getattr(value, "lineno", 1) - 1]]
    return [line[:400].partition("#")[2] for line in lines]
