"""Wraps each kind of function in one of the same kind. It is imported at its first use."""

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any, cast

from weft import _native
from weft._native import Range

Function = Callable[..., Any]


def decorate(range_: Range, function: object) -> Function:
    if isinstance(function, staticmethod | classmethod):
        return cast(Function, type(function)(decorate(range_, function.__func__)))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"weft.range takes a name or a function, not {function!r}")
    # Other callables are always wrapped, since a wrapper differs from them in ways that would
    # otherwise show only under `weft run`.
    if inspect.isfunction(function) and not _native.is_traced():
        return function
    if range_.name is None:
        name = getattr(function, "__qualname__", type(function).__qualname__)
        range_ = _native.range(name, **range_.keywords)
    return functools.wraps(function)(_wrapper_for(function)(range_, function))


def _wrapper_for(function: Function) -> Callable[[Range, Function], Function]:
    if inspect.iscoroutinefunction(function):
        return _wrap_coroutine
    if inspect.isasyncgenfunction(function):
        return _wrap_async_generator
    if inspect.isgeneratorfunction(function):
        return _wrap_generator
    return _wrap_function


def _wrap_function(range_: Range, function: Function) -> Function:
    begin, end = range_._begin_call, range_._end_call

    def wrapper(*args: object, **kwargs: object) -> object:
        begin()
        try:
            return function(*args, **kwargs)
        finally:
            end()

    return wrapper


def _wrap_coroutine(range_: Range, function: Function) -> Function:
    async def wrapper(*args: object, **kwargs: object) -> object:
        with range_:
            return await function(*args, **kwargs)

    return wrapper


def _wrap_generator(range_: Range, function: Function) -> Function:
    def wrapper(*args: object, **kwargs: object) -> Generator[Any, Any, Any]:
        with range_:
            return (yield from function(*args, **kwargs))

    is_awaitable = inspect.isfunction(function) and (
        function.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE
    )
    return types.coroutine(wrapper) if is_awaitable else wrapper


def _wrap_async_generator(range_: Range, function: Function) -> Function:
    # There is no `yield from` for these.
    async def wrapper(*args: object, **kwargs: object) -> AsyncGenerator[Any, Any]:
        with range_:
            inner = function(*args, **kwargs)
            step = _first_step(inner)
            while True:
                try:
                    values = [await step]
                except StopAsyncIteration:
                    return
                try:
                    # From a list, so that this frame doesn't keep the value alive.
                    step = inner.asend((yield values.pop()))
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as error:
                    step = inner.athrow(error)

    return wrapper


def _first_step(inner: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Hides the generator from the event loop, which would close it while its wrapper does too."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return inner.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
