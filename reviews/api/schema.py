"""The OpenAPI schema. It is worked out from the endpoints on first use."""

import json
from functools import cache
from threading import Lock
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from reviews.api import errors

_generator_lock = Lock()


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """How the schema describes a token. Defining this class registers it."""

    target_class = "reviews.api.admission.BearerTokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A personal token, from /account/tokens/."}


class RunnerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """How the schema describes a runner's token."""

    target_class = "reviews.api.admission.RunnerTokenAuthentication"
    name = "runner_token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `reproof runner-token`."}


@cache
def openapi_document() -> dict[str, Any]:
    """Return the schema as JSON data."""
    with _generator_lock:
        generated = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    as_json = OpenApiJsonRenderer().render(generated, renderer_context={})
    return dict(json.loads(as_json))


def tighten_schema(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Add what the serializers cannot say: an answer has every key, and a request may have no others.

    The settings name this as drf-spectacular's postprocessing hook.
    """
    for name, schema in result["components"]["schemas"].items():
        if name.endswith("Request"):
            schema["additionalProperties"] = False
        elif not name.startswith("Error"):
            schema["required"] = list(schema["properties"])
    return result


@errors.public_read_only
def serve_schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(openapi_document())
