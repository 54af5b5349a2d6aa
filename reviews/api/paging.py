"""Forward cursors. Rows that arrive while a client pages are neither skipped nor repeated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from reviews.api.fields import Input

PAGE_SIZE = 100
MAX_PAGE_SIZE = 500


class Paging(Input):
    cursor = serializers.CharField(
        required=False, max_length=24, help_text="Where to go on, as `next` gives it."
    )
    limit = serializers.IntegerField(
        min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE, help_text="The most rows in a page."
    )

    def validate_cursor(self, cursor: str) -> int:
        try:
            if (position := int(urlsafe_base64_decode(cursor))) >= 0:
                return position
        except ValueError:
            pass
        raise serializers.ValidationError("This is not a cursor that the API gave.")


@dataclass(frozen=True)
class Page:
    rows: Sequence[Any]
    after: int | None  # the position to go on from; None at the end

    def next(self, request: Request) -> str | None:
        if self.after is None:
            return None
        cursor = urlsafe_base64_encode(str(self.after).encode())
        return replace_query_param(request.build_absolute_uri(), "cursor", cursor)


Rows = QuerySet[Any] | Sequence[Any] | Callable[[int, int], Page]
"""A query is paged by id and a list by place. A function is given the position and the page's size."""


def page_of(rows: Rows, after: int, limit: int) -> Page:
    if callable(rows):
        return rows(after, limit)
    if isinstance(rows, Sequence):
        return Page(rows[after : after + limit], after + limit if after + limit < len(rows) else None)
    found = list(rows.filter(pk__gt=after).order_by("pk")[: limit + 1])
    return Page(found[:limit], found[limit - 1].pk if len(found) > limit else None)
