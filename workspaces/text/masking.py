"""Hide likely secrets.

The patterns are detect-secrets' own, and a few for services that it does not know. They run on RE2, which
takes linear time whatever the text. No secret is ever verified.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import re2  # type: ignore[import-untyped,unused-ignore]

from workspaces.text.strings import make_storable

MASK = "«masked»"

# Each of the library's detectors, with a looser pattern that matches wherever the detector could. Loading the
# library takes as long as checking a logbook, and most texts have no sign of any secret, so it waits for one.
DETECTOR_SIGNS = {
    "aws.AWSKeyDetector": r"""(?:A3T|ABIA|ACCA|AKIA|ASIA)[0-9A-Z]{16}|(?i:aws.*['"][0-9a-z/+]{40})""",
    "azure_storage_key.AzureStorageKeyDetector": r"AccountKey=",
    "basic_auth.BasicAuthDetector": r"://[^\s/]+:[^\s/]+@",
    "discord.DiscordBotTokenDetector": r"\.[\w-]{6}\.[\w-]{27}",
    "github_token.GitHubTokenDetector": r"gh[a-z]_\w{36}",
    "gitlab_token.GitLabTokenDetector": r"gl[a-z]{2,5}-[\w-]{20}|GR1348941",
    "jwt.JwtTokenDetector": r"eyJ[\w=-]+\.",
    "mailchimp.MailchimpDetector": r"[0-9a-z]{32}-us",
    "npm.NpmDetector": r"_authToken=",
    "openai.OpenAIDetector": r"T3BlbkFJ",
    "pypi_token.PypiTokenDetector": r"pypi-AgE",
    "sendgrid.SendGridDetector": r"SG\.[\w-]{22}",
    "slack.SlackDetector": r"(?i:xox[a-z]-|hooks\.slack\.com)",
    "square_oauth.SquareOAuthDetector": r"sq0csp-",
    "stripe.StripeDetector": r"k_live_",
    "telegram_token.TelegramBotTokenDetector": r"\d{8}:[\w-]{35}",
    "twilio.TwilioKeyDetector": r"(?:AC|SK)[a-z0-9]{32}",
}
# Its pattern has a group for the password, so that the rest of the address stays readable.
_PASSWORD_IN_ADDRESS = "basic_auth.BasicAuthDetector"
_MORE_TOKENS = (
    r"sk-(?:ant|proj|or)-[\w-]{20}",
    r"\bsk-[A-Za-z0-9]{32}",
    r"hf_[A-Za-z0-9]{30}",
    r"github_pat_\w{22}",
    r"reproof_(?:runner_)?[0-9a-f]{48}",
    r"wandb_v1_\w{20}",
    r"AIza[\w-]{35}",
)
# The library finds only the first line of a private key. A body has few of the marks that code has.
_KEY_BODY = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:[\w\s+/=\\:,→]|-[^-]){40,})"
# A value counts only if it has a digit, so that `token = next_token_in_the_stream` stays readable.
_NAMED_VALUES = (
    r"""(?i)(?:(?:api[_-]?key|access[_-]?key|secret(?:[_-]?key)?|token)\\?["']?\]? *[=:] *\\?["']?"""
    r"|bearer +|wandb login +|--(?:api-key|token) +)([\w+/-]{16,}=*)",
    r"""(?i)(?:passw(?:or)?d\\?["']?\]? *[=:] *|--password +)\\?["']?([^\s"'\\()\[\]{}$,;]{6,})""",
)
_DIGIT = re.compile(rb"\d")
_MIN_SECRET_LENGTH = 12
_MAX_AUTOMATON_BYTES = 24 << 20


@dataclass(frozen=True)
class _SecretKind:
    """One kind of secret. Without a detector, its sign is the pattern itself."""

    sign: str
    detector: str = ""
    needs_digit: bool = False


def _whole_token(pattern: str) -> str:
    """Make the token its pattern's first group, with whatever runs on after the length that is known."""
    return rf"((?:{pattern})[\w-]*)"


_KINDS = (
    *(_SecretKind(sign, detector) for detector, sign in DETECTOR_SIGNS.items()),
    *(_SecretKind(_whole_token(pattern)) for pattern in _MORE_TOKENS),
    _SecretKind(_KEY_BODY),
    *(_SecretKind(pattern, needs_digit=True) for pattern in _NAMED_VALUES),
)


def mask(text: str, *, keep_lines: bool = False) -> str:
    """Return `text` with each likely secret replaced. Mask a text before cutting it.

    With `keep_lines`, every line keeps its number, though a private key spans many.
    """
    if len(text) < _MIN_SECRET_LENGTH:
        return text
    try:
        data = text.encode()
    except UnicodeEncodeError:
        data = make_storable(text).encode()
    spans = sorted(_secret_spans(data))
    if not spans:
        return text
    parts = []
    done = 0
    for start, end in spans:
        if start >= done:  # otherwise it overlaps the last one, and shares its mask
            parts += [data[done:start].decode(errors="replace"), MASK]
        if keep_lines:
            parts.append("\n" * data.count(b"\n", max(start, done), end))
        done = max(done, end)
    parts.append(data[done:].decode(errors="replace"))
    return "".join(parts)


def detector_patterns(detector: str) -> Iterator[str]:
    """Load one of the library's detectors, and yield its patterns as RE2 takes them."""
    module, name = detector.split(".")
    for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist:
        source = pattern.pattern.replace(r"(?!\w)", "").replace(",1024}", ",}")  # RE2 has neither
        yield f"(?i:{source})" if pattern.flags & re.IGNORECASE else source


def _secret_spans(data: bytes) -> Iterator[tuple[int, int]]:
    for position in _all_signs().Match(data) or ():
        kind = _KINDS[position]
        for pattern in _patterns_of(kind):
            for match in pattern.finditer(data):
                if not kind.needs_digit or _DIGIT.search(match[1]):
                    yield match.span(1)


@cache
def _all_signs() -> Any:
    """Compile the signs into one set, which finds in one pass the kinds that a text may hold."""
    options = re2.Options()
    options.max_mem = _MAX_AUTOMATON_BYTES
    signs = re2.Set.SearchSet(options)
    for kind in _KINDS:
        signs.Add(kind.sign.encode())
    signs.Compile()
    return signs


@cache
def _patterns_of(kind: _SecretKind) -> list[Any]:
    """Compile a kind's patterns. The first group of each is what to hide."""
    if not kind.detector:
        sources = [kind.sign]
    elif kind.detector == _PASSWORD_IN_ADDRESS:
        sources = list(detector_patterns(kind.detector))
    else:
        sources = [_whole_token(pattern) for pattern in detector_patterns(kind.detector)]
    return [re2.compile(source.encode()) for source in sources]
