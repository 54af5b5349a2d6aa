"""The OpenAPI schema. It is worked out from the endpoints on first use."""

import json
from functools import cache
from threading import Lock
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from drf_spectacular.extensions import OpenApiAuthenticationExtension

from reviews.api import errors

_generating = Lock()


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "reviews.api.gate.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A personal token, from /account/tokens/."}


@cache
def document() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator
    from drf_spectacular.renderers import OpenApiJsonRenderer

    with _generating:
        generated = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return dict(json.loads(OpenApiJsonRenderer().render(generated, renderer_context={})))


def tidy(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Say what DRF cannot: an answer has every key, and a request may have no others."""
    for name, schema in result["components"]["schemas"].items():
        if name.endswith("Request"):
            schema["additionalProperties"] = False
        elif not name.startswith("Error"):
            schema["required"] = list(schema["properties"])
    return result


@errors.public
def serve(request: HttpRequest) -> HttpResponse:
    return JsonResponse(document())
