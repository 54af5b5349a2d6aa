"""The ways in which real servers differ from OpenAI's own."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from reviews.assistant.llm.answers import ClaimJudgement, MalformedReplyError, read_answer
from reviews.assistant.llm.client import ModelClient
from tests.support.servers.model_server import completion, error

ANSWER = json.dumps({"verdict": "verified", "reasons": "It has ```{r} and </think>{ in it."})
DRAFT = json.dumps({"verdict": "falsified", "reasons": ""})
SCHEMA = {"type": "object", "properties": {"quotations": {"type": "array", "maxItems": 4}}}


def ask(model, question="Is it so?", threads=1):
    request = {
        "model": "stand-in",
        "messages": [{"role": "system", "content": "Judge."}, {"role": "user", "content": question}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA}},
        "max_tokens": 100,
        "temperature": 0,
    }
    with closing(ModelClient(model.settings.MODEL_ENDPOINT)) as client, ThreadPoolExecutor(threads) as pool:
        return list(pool.map(client.ask, [request] * threads))


def counted(**usage):
    status, body, headers = completion(ANSWER)
    return status, body | {"usage": usage}, headers


def test_every_thread_that_was_refused_asks_again(model):
    all_are_in = threading.Barrier(8, timeout=30)

    def reasoning_model(request):
        if "max_tokens" in request:
            all_are_in.wait()
            return error(400, param="max_tokens")
        return error(400, param="temperature") if "temperature" in request else completion(ANSWER)

    model.otherwise = reasoning_model
    assert [reply.outcome for reply in ask(model, threads=8)] == ["answered"] * 8


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        ("temperature", "`temperature` is deprecated for this model."),
        ("max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model."),
        ("maxItems", "For 'array' type, property 'maxItems' is not supported"),
        ("json_schema", "This response_format type is unavailable now"),
        ("response_format", "response_format is not supported"),
    ],
)
def test_a_refused_part_is_left_out_and_the_model_still_gets_the_schema(model, refused, message):
    def gateway(request):
        return (
            error(400, message, param=None) if f'"{refused}"' in json.dumps(request) else completion(ANSWER)
        )

    model.otherwise = gateway
    assert ask(model)[0].outcome == "answered"
    assert "quotations" in json.dumps(model.requests[-1])


@pytest.mark.parametrize(("message", "requests"), [("'max_tokens' is too large", 1), ("Bad schema", 4)])
def test_a_refusal_that_nothing_mends_is_reported(model, message, requests):
    model.otherwise = error(400, message)
    (reply,) = ask(model)
    assert (reply.outcome, message in reply.detail, len(model.requests)) == ("rejected", True, requests)


def test_an_answer_to_a_prompt_that_was_cut_is_paid_for_and_not_used(model):
    model.script = [
        counted(prompt_tokens=200, completion_tokens=9),
        counted(prompt_tokens=1900, completion_tokens=9),
        counted(prompt_tokens=200, completion_tokens=9, prompt_tokens_details={"cached_tokens": 1700}),
    ]
    cut, whole, cached = (ask(model, "word " * 1900)[0] for _ in range(3))
    assert (cut.outcome, cut.usage, "read only 200 tokens" in cut.detail) == ("rejected", (200, 9), True)
    assert (whole.outcome, cached.outcome) == ("answered", "answered")


def test_content_may_be_a_list_of_parts(model):
    parts = [{"type": "thinking", "thinking": [{"text": DRAFT}]}, {"type": "text", "text": ANSWER}]
    model.script = [(200, {"choices": [{"message": {"content": parts}}]}, {})]
    assert ask(model)[0].text == ANSWER


def test_an_error_inside_a_200_is_treated_as_its_code_says(model):
    failed_midway = {"message": {"content": "{"}, "error": {"code": 502, "message": "Gone"}}
    model.script = [
        error(200, "Slow down", code=429),
        (200, {"choices": [failed_midway]}, {}),
        error(200, "No credit", code=402),
    ]
    (reply,) = ask(model)
    assert (reply.outcome, reply.detail) == ("unavailable", "The server answered 402: “No credit”")


def test_thinking_that_is_only_in_the_total_counts(model):
    model.script = [counted(prompt_tokens=50, completion_tokens=10, total_tokens=760)]
    assert ask(model)[0].usage == (50, 710)


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>Perhaps\n{DRAFT}\nNo.</think>{ANSWER}",
        f"The template opened the thinking.\n</think>\n\n{ANSWER}",
        f"[THINK]Hm.[/THINK]{ANSWER}",
        f"First:\n```json\n{DRAFT}\n```\nOn reflection:\n```json\n{ANSWER}\n```",
    ],
)
def test_the_answer_is_what_follows_the_reasoning(reply):
    assert read_answer(reply, ClaimJudgement).verdict == "verified"


def test_json_that_is_only_quoted_is_no_answer():
    with pytest.raises(MalformedReplyError):
        read_answer(f"The page says:\n{DRAFT}\nI will not judge it.", ClaimJudgement)
