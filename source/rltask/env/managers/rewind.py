"""Takes back what a call did to the state of users' terms."""

import contextlib
import copy
from collections import deque
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor


class Rewind:
    """Covers the terms' attributes: whatever is rebound, and tensors, lists and dicts that are changed in place."""

    def __init__(self, terms: list[Any]) -> None:
        self.terms = terms
        self._attributes: list[dict[str, Any]] = []
        self._changes: list[tuple[Tensor, Tensor, Tensor]] = []

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        self._attributes = [{name: _kept(value) for name, value in vars(term).items()} for term in self.terms]
        values = (value for attributes in self._attributes for value in attributes.values())
        # An expanded tensor cannot be written to.
        tensors = [(value, value.clone()) for value in values if isinstance(value, Tensor) and all(value.stride())]
        yield
        # Only what the call changed, since a tensor may be a view of the simulator's own buffer.
        self._changes = [(tensor, before, tensor != before) for tensor, before in tensors]

    def undo(self) -> None:
        """The last recorded call, once."""
        for term, attributes in zip(self.terms, self._attributes, strict=False):
            term.__dict__ = attributes
        for tensor, before, changed in self._changes:
            tensor.detach().copy_(torch.where(changed, before, tensor))
        self._attributes, self._changes = [], []


def _kept(value: Any) -> Any:
    return copy.copy(value) if isinstance(value, list | dict | deque) else value
