"""`operation` validates, pages and describes an endpoint's method from one declaration."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.api import errors, paging
from reviews.api.base import Endpoint
from reviews.api.fields import MAX_ECHOED_NAME_LENGTH, InputSerializer, OutputSerializer
from reviews.models import Token, agency
from workspaces.text.strings import one_line

Handler = Callable[..., Any]

_READING_FAILURES = (400, 401, 403, 404, 429, 503)
_WRITING_FAILURES = (400, 401, 403, 404, 409, 413, 415, 422, 429, 503)


def operation(
    name: str,
    returns: type[OutputSerializer] | str,
    *,
    query: type[InputSerializer] | None = None,
    body: type[InputSerializer] | None = None,
    many: bool = False,
    page_notes: type[OutputSerializer] | None = None,
    status: int = 200,
    more_failures: tuple[int, ...] = (),
    headers: tuple[OpenApiParameter, ...] = (),
    allows_agents: bool = False,
) -> Callable[[Handler], Handler]:
    """Declare an endpoint's `get` or `post` as the operation `name` of the API.

    The method is given the path's arguments and, if they are declared, the validated `query` and `body`.
    It returns what `returns` describes or, with `many`, `paging.Pageable` of that. Where `returns` is a
    media type, it returns the response. Its docstring is published: a summary, then any details.

    `page_notes` describes the keys that a page has beside its rows.
    A `post` refuses an agent's token unless it `allows_agents`.
    """
    parameters = _parameters_serializer(query, is_paged=many)

    def decorate(method: Handler) -> Handler:
        @wraps(method)
        def handle(self: Endpoint, request: Request, **arguments: Any) -> HttpResponseBase:
            given = _validate_parameters(parameters, request)
            after = given.pop("cursor", 0)
            limit = given.pop("limit", 0)
            if query:
                arguments["query"] = given
            if body:
                arguments["body"] = _validate(body, request.data)
            with agency.acting(by_agent=isinstance(request.auth, Token) and request.auth.is_agent):
                returned = method(self, **arguments)
            if isinstance(returns, str):
                assert isinstance(returned, HttpResponseBase)
                return returned
            if many:
                return _page_response(request, returns, page_notes, paging.take_page(returned, after, limit))
            return Response(returns(returned, context={"request": request}).data, status)

        summary, description = _split_docstring(method)
        if allows_agents:
            description += " An agent's token may do this."
        handle.allows_agents = allows_agents  # type: ignore[attr-defined]
        module_name = method.__module__.rpartition(".")[2]
        described_parameters = [] if parameters is InputSerializer else [parameters]
        answer = _page_serializer(returns, page_notes) if many else returns
        describe = extend_schema(
            operation_id=name,
            summary=summary,
            description=description,
            tags=[module_name],
            parameters=[*described_parameters, *headers],
            request=body,
            responses=_describe_success(answer, status) | _describe_failures(method, more_failures),
        )
        described_handler: Handler = describe(handle)
        return described_handler

    return decorate


# Answering a request.


def _parameters_serializer(query: type[InputSerializer] | None, *, is_paged: bool) -> type[InputSerializer]:
    """Return the serializer of all the parameters that an operation takes. The bare base takes none."""
    filters = query or InputSerializer
    return type("Parameters", (paging.PagingParameters, filters), {}) if is_paged else filters


def _validate_parameters(serializer_class: type[InputSerializer], request: Request) -> dict[str, Any]:
    """Return the query string's values. A parameter that is given twice is refused."""
    repeated = [name for name, values in request.query_params.lists() if len(values) > 1]
    if repeated:
        problems = {one_line(name, MAX_ECHOED_NAME_LENGTH): ["Give it once."] for name in repeated}
        raise serializers.ValidationError(problems)
    return _validate(serializer_class, request.query_params.dict())


def _validate(serializer_class: type[InputSerializer], data: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _page_response(
    request: Request,
    row_class: type[OutputSerializer],
    notes_class: type[OutputSerializer] | None,
    page: paging.CursorPage,
) -> Response:
    rows = row_class(page.rows, many=True, context={"request": request}).data
    notes = notes_class(page.notes).data if notes_class else {}
    return Response({"results": rows, "next": page.next_url(request), **notes})


# Describing it in the schema.


def _split_docstring(method: Handler) -> tuple[str, str]:
    """Return an operation's summary and description. Without details, the first line serves as both."""
    first_line, _, details = inspect.cleandoc(method.__doc__ or "").partition("\n\n")
    description = " ".join(details.split()) or first_line
    return first_line.removesuffix("."), description


def _describe_success(answer: Any, status: int) -> dict[Any, OpenApiResponse]:
    """Describe a successful answer, given its serializer or a file's media type."""
    if isinstance(answer, str):
        return {(status, answer): OpenApiResponse(OpenApiTypes.BINARY, "The file.")}
    return {status: OpenApiResponse(answer, "Success.")}


def _describe_failures(method: Handler, more_failures: tuple[int, ...]) -> dict[int, OpenApiResponse]:
    usual = _WRITING_FAILURES if method.__name__ == "post" else _READING_FAILURES
    statuses = usual + more_failures
    return {status: OpenApiResponse(errors.Error, errors.ERROR_KINDS[status].message) for status in statuses}


@cache
def _page_serializer(row_class: type[OutputSerializer], notes_class: type[OutputSerializer] | None) -> Any:
    """Return a serializer for a page of such rows. It is cached, since the schema takes each name once."""
    next_url = serializers.URLField(allow_null=True, help_text="The next page; null on the last.")
    notes = notes_class().get_fields() if notes_class else {}
    keys = {"results": row_class(many=True), "next": next_url, **notes}
    return inline_serializer(f"{row_class.__name__}Page", keys)
