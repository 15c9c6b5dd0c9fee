"""Calls that have either taken effect or raised, even if Ctrl-C comes in the middle."""

from collections.abc import Callable
from itertools import starmap
from typing import TypeVar, TypeVarTuple, cast

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., None])
Arguments = TypeVarTuple("Arguments")


def once(call: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Calls the extension, and lets no signal handler raise between its success and our return.

    Python runs handlers when a function starts, when a loop turns, and after a call of C; but not
    after unpacking, storing or returning. So what follows this must be only of those kinds. A call
    with *arguments counts as one of C.
    """
    (result,) = starmap(call, (arguments,))
    return result


class _Exit:
    def __init__(self, method: Callable[..., None]) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., None]:
        method = self._method
        if instance is None:
            return method
        return lambda kind, raised, traceback: method(instance, kind, raised, traceback)


def exit_once(method: Method) -> Method:
    """For `__exit__`. A `with` calls a bound method as it would C, so this gives it a function."""
    return cast(Method, _Exit(method))
