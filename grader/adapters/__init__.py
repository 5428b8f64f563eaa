"""Type adapters, which carry a library's objects between processes as data, and compare and format them."""

from grader.adapters.base import TypeAdapter, UnsupportedValueError, ValueJudge

__all__ = ["TypeAdapter", "UnsupportedValueError", "ValueJudge"]
