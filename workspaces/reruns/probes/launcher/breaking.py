"""Sabotage: one function's floats become NaN, or its numbers get fresh noise on each call."""

from __future__ import annotations

import ast
import sys
from importlib import import_module
from random import Random
from typing import Any

from .journal import Journal
from .places import Places
from .rewriting import Probe, ResultRewriter
from .values import is_floating, is_instance, is_whole, with_numbers_replaced

_SEED = 20_260_101
# A value moves by this many times its own size, or by this much if it is below 1. Noise in proportion would
# leave an error of 1e-16 within any tolerance.
_LEAST_PUSH = 1.5
_GREATEST_PUSH = 30.0  # far enough from the least to upset the ratio of two results


class Sabotage(Probe):
    """Breaks one function. The noise has generators of its own, so the author's draws stay as they were."""

    def __init__(self, instructions: dict[str, Any], journal: Journal, places: Places) -> None:
        super().__init__(instructions, journal, places)
        self._function = tuple(instructions["function"])
        self._is_wanted = is_whole if instructions["whole_numbers"] else is_floating
        self._replace = _not_a_number if instructions["fault"] == "nan" else self._with_noise
        self._direction = -1 if instructions["fault"] == "mirrored_noise" else 1
        self._random = Random(_SEED)
        self._is_first_number = True

    def change(self, module: ast.Module, place: str) -> None:
        ResultRewriter(module, place, only=self._function).visit(module)

    def returned(self, function: tuple[str, str], value: Any) -> Any:
        """Return what the broken function gives in place of `value`."""
        return with_numbers_replaced(value, self._is_wanted, self._replace)

    def _with_noise(self, value: Any) -> Any:
        if type(value) is float:  # first, since such a function may be called millions of times
            return value + self._push(self._draw()) * max(abs(value), 1)
        if is_instance(value, "torch", "Tensor"):
            torch = sys.modules["torch"]
            generator = torch.Generator().manual_seed(self._random.getrandbits(62))
            draws = torch.rand(value.shape, generator=generator) * 2 - 1 if value.dim() else self._draw()
            push = self._push(torch.as_tensor(draws)) * value.detach().abs().clamp(min=1)
            return value + push.to(value.dtype)  # which keeps its gradient
        if getattr(value, "shape", ()):
            numpy = sys.modules["numpy"]
            generator = import_module("numpy.random").default_rng(self._random.getrandbits(62))
            sizes = numpy.maximum(abs(numpy.asarray(value)), 1)
            return (value + self._push(generator.uniform(-1, 1, value.shape)) * sizes).astype(value.dtype)
        same_type = value.dtype.type if hasattr(value, "dtype") else type(value)
        return value + same_type(self._push(self._draw())) * max(abs(value), 1)

    def _draw(self) -> float:
        """Return a number between -1 and 1. The first is positive, since errors fail by growing."""
        lowest = 0 if self._is_first_number else -1
        self._is_first_number = False
        return self._random.uniform(lowest, 1)

    def _push(self, draws: Any) -> Any:
        """Turn draws between -1 and 1 into pushes that are never near zero."""
        signs = (draws >= 0) * 2 - 1
        return self._direction * signs * _LEAST_PUSH * (_GREATEST_PUSH / _LEAST_PUSH) ** abs(draws)


def _not_a_number(value: Any) -> Any:
    return type(value)("nan") if type(value).__name__ == "Decimal" else value * float("nan")
