"""Forward cursors. Rows that arrive while a client pages are neither skipped nor repeated."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from reviews.api.fields import InputSerializer

PAGE_SIZE = 100
MAX_PAGE_SIZE = 500


class PagingParameters(InputSerializer):
    cursor = serializers.CharField(
        required=False, max_length=24, help_text="Where to go on, as `next` gives it."
    )
    limit = serializers.IntegerField(
        min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE, help_text="The most rows in a page."
    )

    def validate_cursor(self, cursor: str) -> int:
        """Return the position that a cursor stands for."""
        with suppress(ValueError):
            position = int(urlsafe_base64_decode(cursor))
            if position >= 0:
                return position
        raise serializers.ValidationError("This is not a cursor that the API gave.")


@dataclass(frozen=True)
class CursorPage:
    """Some rows of a list, and where the list goes on."""

    rows: Sequence[Any]
    next_position: int | None  # None at the end
    notes: Mapping[str, Any] = field(default_factory=dict)  # about the whole list, as `page_notes` describes

    def next_url(self, request: Request) -> str | None:
        """Return the request's address with the cursor of the next page, or None at the end."""
        if self.next_position is None:
            return None
        cursor = urlsafe_base64_encode(str(self.next_position).encode())
        return replace_query_param(request.build_absolute_uri(), "cursor", cursor)


Pageable = QuerySet[Any] | Sequence[Any] | Callable[[int, int], CursorPage]
"""A query is paged by id and a list by place. A function is given the position and the page's size."""


def take_page(rows: Pageable, after: int, limit: int) -> CursorPage:
    """Return at most `limit` rows that come after a position. The first page's position is 0."""
    if callable(rows):
        return rows(after, limit)
    if isinstance(rows, Sequence):
        end = after + limit
        return CursorPage(rows[after:end], end if end < len(rows) else None)
    # One row more than the page holds tells whether there is a next page.
    fetched = list(rows.filter(pk__gt=after).order_by("pk")[: limit + 1])
    page_rows = fetched[:limit]
    return CursorPage(page_rows, page_rows[-1].pk if len(fetched) > limit else None)
