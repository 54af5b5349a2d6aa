"""A metric or a statistical test that the write-up reports and that no code computes."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.notebook_code import magic_lines
from workspaces.checks.scripts.other_languages import other_code
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import quoted
from workspaces.checks.statements import Statement, statements_with
from workspaces.evidence.model import Finding
from workspaces.files.trees import suffix
from workspaces.text.notebooks import is_notebook
from workspaces.text.patterns import lazy_pattern

MAX_FINDINGS = 3
MAX_WORDS_IN_LABEL = 4  # a longer string in code is prose, which computes nothing
MAX_RESULT_FILES = 200
RESULT_BYTES_READ = 4000


class _Measure(NamedTuple):
    """A measure's name, how prose spells it, and what code that computes it would hold in lower case."""

    name: str
    in_prose: str
    in_code: str


_ANY_TEST = (
    r"p.?val|ttest|t.test|wilcox|whitney|chi.?(2|sq)|anova|fisher|mcnemar|permutation|statsmodels|stats\b"
)
_MEASURES = (
    _Measure("FID", r"FID", r"(?<![a-z])fid|fr[eé]chet"),
    _Measure("BLEU", r"BLEU", r"bleu"),
    _Measure("ROUGE", r"ROUGE", r"rouge"),
    _Measure("LPIPS", r"LPIPS", r"lpips|perceptual"),
    _Measure("PSNR", r"PSNR", r"psnr|peak.signal"),
    _Measure("SSIM", r"SSIM", r"ssim|structural.sim"),
    _Measure("perplexity", r"[Pp]erplexity", r"perplex|ppl|exp\b"),
    _Measure("AUC", r"AUC|AUROC", r"auc|(?<![a-z])(au)?roc"),
    _Measure(
        "F1", r"F1(?=[ -]?[Ss]core| of| ?[=:] ?0?\.\d)", r"f1|f.?score|f.?measure|classification.report"
    ),
    _Measure("IoU", r"m?IoU", r"(?<![a-z])m?iou|jaccard|coco"),
    _Measure("NDCG", r"[Nn]DCG", r"dcg"),
    _Measure("word error rate", r"WER", r"(?<![a-z])wer|jiwer|word.error"),
    _Measure(
        "explained variance",
        r"[Ee]xplained variance|[Vv]ariance explained|explain(?:s|ed) \S+ of the variance",
        r"explained|r2|r.?squared|svd|(?<![a-z])eig|\blm\(",
    ),
    _Measure(
        "correlation",
        r"Pearson|Spearman|Kendall|[Cc]orrelation",
        r"corr(?!ect|upt)|\bcor\b|pearson|spearman|kendall|linregress|cov(?!er)",
    ),
    _Measure("effect size", r"Cohen['’]s d", r"cohen|effect.?size|effsize|pooled"),
    _Measure(
        "p-value",
        r"p\$? ?[<≤] ?\$?0?\.0\d+|(?<=[(,;])\s?\$?p\$? ?= ?\$?0?\.\d+|p-value",
        rf"{_ANY_TEST}|[._]test\(|lme?r?\(|regress|signif",
    ),
    _Measure("t-test", r"t-tests?", r"ttest|t.test|t.?stat|stats\.t\b"),
    _Measure("Wilcoxon test", r"Wilcoxon|Mann.Whitney", r"wilcox|whitney|ranksum|signrank"),
    _Measure("ANOVA", r"ANOVA", r"anova|oneway|aov"),
    _Measure("bootstrap interval", r"[Bb]ootstrap(?:ped)? (?:\d\d% )?(?:CIs?|confidence)", r"boot|resampl"),
    _Measure(
        "confidence interval",
        r"95\\?% (?:CIs?|confidence)",
        r"(?<![a-z])ci(?![a-z])|confid|conf.?int|1\.96|ppf|percentile|quantile|interval|wilson|sem\b",
    ),
)
# Each spelling in prose has one of these.
_CUES = (
    *(
        "fid",
        "bleu",
        "rouge",
        "lpips",
        "psnr",
        "ssim",
        "perplexity",
        "auc",
        "auroc",
        "f1",
        "iou",
        "dcg",
        "wer",
    ),
    *("variance", "pearson", "spearman", "kendall", "correlation", "cohen", "<", "≤", "p=", "p =", "p$"),
    *("p-value", "t-test", "wilcoxon", "whitney", "anova", "bootstrap", "% c"),
)
_EACH_MEASURE = "|".join(f"({measure.in_prose})" for measure in _MEASURES)
_ANY_MEASURE = lazy_pattern(rf"(?<![\w-])(?:{_EACH_MEASURE})(?!\w)")
_STATES_A_RESULT = lazy_pattern(
    r"\d\.\d|\b(?:lower|higher|better|improv\w+|reduc\w+|outperform\w*|significant\w*)\b"
)
# A sentence or heading about other people's results, or about what was not done.
_NOT_OURS = lazy_pattern(
    r"\b(?:not?|never|without|cannot|paper|original\w*|authors?|report(?:s|ed)|et al|claims?|claimed"
    r"|would|should|could|will|future|planned|next steps|related|literature|background|limitations?"
    r"|references|unavailable|inconclusive|unreplicated|(?:table|figure) \d+\))|n['’]t\b|\[\d+\]|\\cite|^>",
    re.IGNORECASE,
)
_HEADING_NOT_OURS = lazy_pattern(
    r"\bpaper(?![_.])|original|related|literature|background|future|next|limit|refer", re.I
)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each measure that the write-up gives a result for, if all code was read and none names it."""
    if not workspace.programs or workspace.unread_code or _has_unknown_code(workspace):
        return
    reported = _reported_measures(workspace)
    texts = other_code(workspace).values() if reported else ()
    if not reported or None in texts:
        return
    other_texts = [*(run.command for run in workspace.evidence.runs), *filter(None, texts)]
    vocabulary = "\n".join([*map(_vocabulary, workspace.programs), *other_texts]).lower()
    missing = [measure for measure in reported if not re.search(measure.in_code, vocabulary)]
    recorded = _start_of_results(workspace) if missing else ""
    for measure in [measure for measure in missing if not re.search(measure.in_code, recorded)][
        :MAX_FINDINGS
    ]:
        statement, sentence = reported[measure]
        message = (
            f"The write-up reports {measure.name} ({quoted(sentence)}), "
            "and no uploaded code names or computes it. "
            "This does not show that it was never computed: that may have been done elsewhere."
        )
        targets = workspace.targets_presented_by(statement.at)
        yield Finding("not-computed", "warning", message, statement.at, measure.name, targets)


def _has_unknown_code(workspace: CheckedWorkspace) -> bool:
    """Return whether the upload has code that is not read: vendored, or in a notebook of another language."""
    parsed = {program.path for program in workspace.programs}
    for path in workspace.tree:
        is_vendored = suffix(path) == ".py" and not workspace.is_the_authors(path)
        if (is_vendored or (is_notebook(path) and path not in parsed)) and not path.startswith("."):
            return True
    return False


def _reported_measures(workspace: CheckedWorkspace) -> dict[_Measure, tuple[Statement, str]]:
    """Return each measure with the first sentence that gives the author's own result for it."""
    reported: dict[_Measure, tuple[Statement, str]] = {}
    for statement in statements_with(workspace, *_CUES):
        if statement.is_heading or not _ANY_MEASURE.search(statement.text):
            continue
        names_above = " ".join([posixpath.basename(statement.path), *statement.section.headings])
        sentence = statement.words
        if _HEADING_NOT_OURS.search(names_above) or _NOT_OURS.search(sentence):
            continue
        for match in _ANY_MEASURE.finditer(sentence) if _STATES_A_RESULT.search(sentence) else ():
            words = sentence[max(0, sentence.rfind(" ", 0, max(0, match.start() - 25))) :]
            reported.setdefault(_MEASURES[(match.lastindex or 1) - 1], (statement, words))
    return reported


def _vocabulary(program: Program) -> str:
    """Return a program's names, imports, decimals and short strings, without its comments and prose."""
    words = {name.id for name in program.nodes(ast.Name)}
    words |= {attribute.attr for attribute in program.nodes(ast.Attribute)}
    words |= {f"{name}(" for name in program.calls_by_name}
    words |= {alias.name for alias in program.nodes(ast.alias)}
    words |= {statement.module or "" for statement in program.nodes(ast.ImportFrom)}
    words |= {function.name for function in program.nodes(ast.FunctionDef)}
    for constant in program.nodes(ast.Constant):
        text = str(constant.value) if isinstance(constant.value, str | float) else ""
        if text.count(" ") < MAX_WORDS_IN_LABEL or isinstance(program.parent(constant), ast.JoinedStr):
            words.add(text)
    return "\n".join([*words, *magic_lines(program)])


def _start_of_results(workspace: CheckedWorkspace) -> str:
    """Return the start of the result files and logs, where a library's own metrics would be named."""
    paths = [*workspace.evidence.result_files[:MAX_RESULT_FILES], *workspace.evidence.logs[:MAX_RESULT_FILES]]
    tables = [path for path in paths if suffix(path) in (".csv", ".tsv", ".log", ".out", ".txt")]
    return "\n".join(workspace.tree.text(path, RESULT_BYTES_READ) for path in tables).lower()
