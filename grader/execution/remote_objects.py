"""Proxies for the instances and classes of the other process of a remote call.

A proxy reaches only public attributes, `_private` ones and the listed special methods. So a student's process
cannot get the code or the globals of a reference.
"""

import os
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Any

from grader.execution.guards import is_submitted_code

type RemoteAccess = Callable[..., Any]  # `perform_access`, as the other process runs it

_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor"
_PROTOCOLS = (
    "call len iter next reversed getitem setitem delitem contains bool int float str repr format hash "
    "eq ne lt le gt ge neg pos abs enter exit"
)
_SPECIAL_METHODS = {f"__{name}__" for name in _PROTOCOLS.split()} | {
    f"__{prefix}{name}__" for name in _OPERATORS.split() for prefix in ("", "r", "i")
}
HANDLE_PREFIX = "@"
_HANDLE_ATTRIBUTE = "__remote_handle__"


def _is_accessible(name: str) -> bool:
    return name in _SPECIAL_METHODS or not name.startswith("__")


def _describe_class(cls: type) -> list[str]:
    """Return the name of `cls`, and then those of the instance methods that its proxy forwards."""
    members = {name: member for base in reversed(cls.__mro__[:-1]) for name, member in vars(base).items()}
    methods = (
        name
        for name, member in members.items()
        if callable(member) and not isinstance(member, staticmethod | type) and _is_accessible(name)
    )
    return [cls.__name__, *methods]


class SharedDict(MutableMapping[Any, Any]):
    """A view of a dict attribute, which is sent by reference so that `model.params[key] = value` persists."""

    def __init__(self, items: Any) -> None:
        self.__items = items

    def __getitem__(self, key: Any) -> Any:
        return self.__items[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.__items[key] = value

    def __delitem__(self, key: Any) -> None:
        del self.__items[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__items)

    def __len__(self) -> int:
        return len(self.__items)


def perform_access(target: Any, operation: str, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Do `operation` on the attribute `name` of `target`: "get", "set" or "call"."""
    if not _is_accessible(name):
        raise AttributeError(name)
    if operation == "set":
        return setattr(target, name, *arguments)
    value = getattr(target, name)
    if operation == "call":
        return value(*arguments, **keywords)
    return SharedDict(value) if type(value) is dict else value


class _RemoteObject:
    """The base class of proxies."""


def _get_handle(value: Any) -> str | None:
    """Return the handle of the remote object that `value` is a proxy for, or None."""
    return vars(value).get(_HANDLE_ATTRIBUTE) if isinstance(value, _RemoteObject) else None


class ObjectTable:
    """The objects that one process has shared, and its proxies. `access` runs `perform_access` remotely."""

    def __init__(self, access: RemoteAccess) -> None:
        self._access = access
        self._objects: dict[str, Any] = {}  # by handle
        self._proxy_classes: dict[str, type] = {}  # by name

    def share_object(self, value: Any) -> str | None:
        """Return a handle for `value` if it is a proxy, an iterator, or an instance of a submitted class."""
        if handle := _get_handle(value):
            return handle
        if not (is_submitted_code(type(value)) or isinstance(value, Iterator | SharedDict)):
            return None
        handle = " ".join([f"{HANDLE_PREFIX}{os.getpid()}:{id(value)}", *_describe_class(type(value))])
        self._objects[handle] = value
        return handle

    def resolve_handle(self, handle: str) -> Any:
        """Return the object of this process that has `handle`, or else a proxy for it."""
        if handle not in self._objects:
            _, name, *method_names = handle.split()
            if name not in self._proxy_classes:
                self._proxy_classes[name] = _create_proxy_class(name, method_names, self._access)
            proxy: Any = object.__new__(self._proxy_classes[name])
            vars(proxy)[_HANDLE_ATTRIBUTE] = handle
            self._objects[handle] = SharedDict(proxy) if name == SharedDict.__name__ else proxy
        return self._objects[handle]

    def replace_class(self, original: type, create_instance: Callable[..., Any]) -> type:
        """Return a class like `original`, whose instances are proxies for those of `create_instance`."""
        name, *method_names = _describe_class(original)
        proxy_class = _create_proxy_class(name, method_names, self._access, create_instance)
        for attribute, member in vars(original).items():
            if isinstance(member, staticmethod | classmethod) and not attribute.startswith("__"):
                setattr(proxy_class, attribute, member)
        self._proxy_classes[name] = proxy_class
        return proxy_class


def _create_proxy_class(
    name: str, method_names: Iterable[str], access: RemoteAccess, create_instance: Any = None
) -> type:
    """Return a class `name` whose instances forward attributes and `method_names` through `access`.

    `create_instance` calls the remote class. A student's class may extend the result,
    but the remote methods do not see its overrides.
    """

    def initialize(self: Any, /, *arguments: Any, **keywords: Any) -> None:
        vars(self)[_HANDLE_ATTRIBUTE] = _get_handle(create_instance(*arguments, **keywords))

    def get_attribute(self: Any, attribute: str) -> Any:
        if not (_get_handle(self) and _is_accessible(attribute)):
            raise AttributeError(attribute)
        return access(self, "get", attribute)

    def set_attribute(self: Any, attribute: str, value: Any) -> None:
        if _get_handle(self) and not hasattr(type(self), attribute):
            access(self, "set", attribute, value)
        else:
            object.__setattr__(self, attribute, value)

    def make_method(method_name: str) -> Callable[..., Any]:
        return lambda self, /, *arguments, **keywords: access(
            self, "call", method_name, *arguments, **keywords
        )

    members: dict[str, Any] = {method_name: make_method(method_name) for method_name in method_names}
    members |= {"__init__": initialize, "__getattr__": get_attribute, "__setattr__": set_attribute}
    return type(name, (_RemoteObject,), members)
