"""Records scopes, counters and arguments from Python, in the same profile as the C macros.

    import ucsprof

    @ucsprof.profile
    def solve(): ...

    with ucsprof.scope("load") as load:
        load.arg("path", path)

Run the program with PROFILE_MODE=log,accum, and read its file with profile_dump.
"""

import ctypes
import functools
import inspect
import numbers
import os
import struct
import sys
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from types import FrameType
from typing import Any, AsyncGenerator, Callable, Generator, Optional, TypeVar, Union, cast

__all__ = [
    "arg",
    "counter",
    "dump",
    "is_on",
    "pause",
    "profile",
    "reset",
    "resume",
    "sample",
    "scope",
    "thread_name",
    "volume",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Value = Union[int, float, str, bytes]

_SONAME = "libucsprof.so.1"
# `make install` sets this to the library's directory, relative to this file's.
_LIBRARY_DIRECTORY = ""

# ucsprof_kind_t and ucsprof_type_t, from <ucsprof/api.h>.
_SAMPLE, _SCOPE, _SPAN, _ARG, _COUNTER = 0, 2, 7, 8, 9
_INT64, _UINT64, _DOUBLE, _STRING, _BYTES = 6, 7, 9, 11, 12

_SUSPENDABLE_FLAGS = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
# Functions that enter a context manager for their caller, which may be a coroutine.
_DELEGATING_FUNCTIONS = ("__enter__", "enter_context")
_SITE_CACHE_SIZE = 16384

_Span = c_uint64 * 4


def _find_library() -> str:
    path = os.path.join(os.path.dirname(os.path.realpath(__file__)), _LIBRARY_DIRECTORY, _SONAME)
    return path if os.path.exists(path) else _SONAME


# A record is much shorter than releasing the interpreter lock, so PyDLL keeps the lock.
_library = ctypes.PyDLL(_find_library())
_enabled = c_int.in_dll(_library, "ucsprof_enabled")


def _bind(name: str, *parameters: Any, result: Any = None, library: Any = _library) -> Any:
    function = getattr(library, f"ucsprof_{name}")
    function.argtypes, function.restype = parameters, result
    return function


_create_site = _bind(
    "site", c_int, c_char_p, c_char_p, c_uint32, c_char_p, c_char_p, result=c_void_p
)
_enter = _bind("enter", c_void_p)
_leave = _bind("leave", c_void_p)
_record = _bind("record", c_void_p, c_uint32, c_uint64)
_record_int = _bind("int", c_void_p, c_int64)
_record_uint = _bind("uint", c_void_p, c_uint64)
_record_double = _bind("double", c_void_p, c_double)
_record_array = _bind("array", c_void_p, c_int, c_char_p, c_size_t)
_add_volume = _bind("volume", c_uint64)
_start_span = _bind("span_start", c_void_p, c_void_p, c_uint64)
_stop_span = _bind("span_stop", c_void_p, c_uint64)
_record_span_number = _bind("span_number", c_void_p, c_void_p, c_int, c_uint64)
_record_span_array = _bind("span_array", c_void_p, c_void_p, c_int, c_char_p, c_size_t)
_set_thread_name = _bind("thread_name", c_char_p)
_pause = _bind("pause")
_resume = _bind("resume")
_is_on = _bind("is_on", result=c_int)
_reset = _bind("reset", result=c_int)
_dump = _bind("dump", c_char_p, result=c_int, library=ctypes.CDLL(_find_library()))


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _check_name(name: object) -> None:
    if not isinstance(name, str):
        raise TypeError(f"name must be a str, not {type(name).__name__}")


@functools.lru_cache(maxsize=_SITE_CACHE_SIZE)
def _get_site(kind: int, name: str, file: str, line: int, function: str, module: str) -> int:
    """A site's domain, for PROFILE_FILTER, is its module."""
    _check_name(name)
    name = name.replace("\0", "\\0")
    strings = [_encode(text) for text in (name, file, function, module)]
    return cast(int, _create_site(kind, strings[0], strings[1], line, strings[2], strings[3]))


def _get_frame_site(kind: int, name: str, frame: FrameType) -> int:
    code, module = frame.f_code, frame.f_globals.get("__name__") or ""
    return _get_site(kind, name, code.co_filename, frame.f_lineno or 0, code.co_name, module)


def _convert_value(value: object) -> tuple[int, Any]:
    """Returns a ucsprof_type_t and the value to pass. A wider integer becomes a string."""
    if isinstance(value, str):
        return _STRING, _encode(value)
    if isinstance(value, (int, numbers.Integral)):
        number = int(value)
        if -(2**63) <= number < 2**64:
            return (_INT64 if number < 2**63 else _UINT64), number
        return _STRING, str(number).encode()
    if isinstance(value, (float, numbers.Real)):
        return _DOUBLE, float(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return _BYTES, bytes(value)
    return _STRING, _encode(str(value))


def _record_value(site: int, value_type: int, value: Any) -> None:
    if value_type == _INT64:
        _record_int(site, value)
    elif value_type == _UINT64:
        _record_uint(site, value)
    elif value_type == _DOUBLE:
        _record_double(site, value)
    else:
        _record_array(site, value_type, value, len(value))


def _check_result(result: int, path: Optional[bytes] = None) -> None:
    if result < 0:
        raise OSError(-result, os.strerror(-result), path and os.fsdecode(path))


class _OpenScope:
    """What `with scope(...) as name` binds: one execution of the block."""

    __slots__ = ("_frame", "_site", "_span", "_volume")

    def __init__(self, frame: Optional[FrameType], site: Optional[int], is_span: bool) -> None:
        self._frame, self._site, self._volume = frame, site, 0
        self._span = _Span() if is_span else None
        if is_span:
            _start_span(site, self._span, 0)
        elif site is not None:
            _enter(site)

    def _close(self) -> None:
        if self._span is not None:
            _stop_span(self._span, self._volume)
        elif self._site is not None:
            _leave(self._site)
        self._frame = self._site = self._span = None

    def arg(self, key: str, value: _Value) -> None:
        """Attaches a value to this scope. No scope inside a synchronous one may be open."""
        if self._site is None:
            return
        site = _get_frame_site(_ARG, key, sys._getframe(1))
        value_type, converted = _convert_value(value)
        if self._span is None:
            _record_value(site, value_type, converted)
        elif isinstance(converted, bytes):
            _record_span_array(self._span, site, value_type, converted, len(converted))
        else:
            if value_type == _DOUBLE:
                (converted,) = struct.unpack("Q", struct.pack("d", converted))
            _record_span_number(self._span, site, value_type, converted)

    def volume(self, byte_count: int) -> None:
        """Adds to this scope's volume. No scope inside a synchronous one may be open."""
        if self._span is not None:
            self._volume += _check_volume(byte_count)
        elif self._site is not None:
            volume(byte_count)


_DISABLED_SCOPE = _OpenScope(None, None, False)


class scope:
    """Times a `with` or `async with` block or, as a decorator, each call of a function.

    In a coroutine or a generator, other code may run before the block ends. It is then recorded as
    a span, which need not nest.
    """

    __slots__ = ("_name", "_open_scopes")

    def __init__(self, name: str) -> None:
        _check_name(name)
        self._name = name
        # Several tasks or threads may be inside one object.
        self._open_scopes: list[_OpenScope] = []

    def _open(self, frame: FrameType) -> _OpenScope:
        code = frame.f_code
        is_span = code.co_flags & _SUSPENDABLE_FLAGS != 0 or code.co_name in _DELEGATING_FUNCTIONS
        site = _get_frame_site(_SPAN if is_span else _SCOPE, self._name, frame)
        open_scope = _OpenScope(frame, site, is_span)
        self._open_scopes.append(open_scope)
        return open_scope

    def _close(self, frame: FrameType) -> None:
        """Closes the newest scope that `frame` opened or, for a delegating caller, the newest."""
        open_scopes = self._open_scopes[::-1]
        for open_scope in open_scopes:
            if open_scope._frame is frame:
                break
        else:
            open_scope = open_scopes[0]
        self._open_scopes.remove(open_scope)
        open_scope._close()

    def __enter__(self) -> _OpenScope:
        return self._open(sys._getframe(1)) if _enabled.value else _DISABLED_SCOPE

    def __exit__(self, *_: object) -> None:
        if self._open_scopes:
            self._close(sys._getframe(1))

    async def __aenter__(self) -> _OpenScope:
        return self._open(sys._getframe(1)) if _enabled.value else _DISABLED_SCOPE

    async def __aexit__(self, *_: object) -> None:
        if self._open_scopes:
            self._close(sys._getframe(1))

    def __call__(self, function: _Function) -> _Function:
        return _decorate(function, self._name)


def profile(function: _Function) -> _Function:
    """A decorator that times each call under the function's qualified name."""
    return _decorate(function, None)


def _decorate(function: _Function, name: Optional[str]) -> _Function:
    if isinstance(function, (staticmethod, classmethod)):
        return cast(_Function, type(function)(_decorate(function.__func__, name)))
    if not callable(function) or isinstance(function, type):
        hint = "; use @scope(name) to give a name" if isinstance(function, str) else ""
        raise TypeError(f"expected a function, not {type(function).__name__}{hint}")

    original = inspect.unwrap(function)
    code = getattr(original, "__code__", None)
    function_name = getattr(original, "__qualname__", type(original).__qualname__)
    function_name = function_name.replace(".<locals>", "")
    if function_name.endswith("<lambda>") and code is not None:
        function_name = f"{function_name.removesuffix('<lambda>')}lambda@{code.co_firstlineno}"
    location = (code.co_filename, code.co_firstlineno) if code is not None else ("", 0)
    module = getattr(original, "__module__", None) or ""

    if inspect.iscoroutinefunction(function):
        kind, wrap = _SPAN, _wrap_coroutine_function
    elif inspect.isasyncgenfunction(function):
        kind, wrap = _SPAN, _wrap_async_generator_function
    elif inspect.isgeneratorfunction(function):
        kind, wrap = _SPAN, _wrap_generator_function
    else:
        kind, wrap = _SCOPE, _wrap_function
    site = _get_site(
        kind, function_name if name is None else name, *location, function_name, module
    )
    return cast(_Function, functools.wraps(function)(wrap(function, site)))


def _open_span(site: int) -> _OpenScope:
    return _OpenScope(None, site, True) if _enabled.value else _DISABLED_SCOPE


def _wrap_function(function: Callable[..., Any], site: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if not _enabled.value:
            return function(*args, **kwargs)
        _enter(site)
        try:
            return function(*args, **kwargs)
        finally:
            _leave(site)

    return call


def _wrap_coroutine_function(function: Callable[..., Any], site: int) -> Callable[..., Any]:
    async def call(*args: Any, **kwargs: Any) -> Any:
        span = _open_span(site)
        try:
            return await function(*args, **kwargs)
        finally:
            span._close()

    return call


def _wrap_generator_function(function: Callable[..., Any], site: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        span = _open_span(site)
        try:
            return (yield from function(*args, **kwargs))
        finally:
            span._close()

    return call


def _wrap_async_generator_function(function: Callable[..., Any], site: int) -> Callable[..., Any]:
    # Asynchronous generators have no `yield from`, so this forwards values and exceptions itself.
    async def call(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **kwargs)
        span = _open_span(site)
        try:
            step = generator.asend(None)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item))
                except GeneratorExit:
                    await generator.aclose()
                    raise
                except BaseException as error:
                    step = generator.athrow(error)
        finally:
            span._close()

    return call


def sample(name: str) -> None:
    """Records an instant."""
    if _enabled.value:
        _record(_get_frame_site(_SAMPLE, name, sys._getframe(1)), 0, 0)


def counter(name: str, value: Union[int, float]) -> None:
    """Records a point of a series. An integer that needs more than 64 bits becomes a float."""
    if not isinstance(value, (int, float, numbers.Real)):
        raise TypeError(f"the value of counter {name!r} must be a number, not {value!r}")
    if _enabled.value:
        value_type, converted = _convert_value(value)
        if value_type == _STRING:
            value_type, converted = _DOUBLE, float(value)
        _record_value(_get_frame_site(_COUNTER, name, sys._getframe(1)), value_type, converted)


def arg(key: str, value: _Value) -> None:
    """Attaches a value to the thread's innermost synchronous scope. Other types become str()."""
    if _enabled.value:
        _record_value(_get_frame_site(_ARG, key, sys._getframe(1)), *_convert_value(value))


def _check_volume(byte_count: int) -> int:
    if not 0 <= byte_count < 2**64:
        raise ValueError(f"byte_count is {byte_count}; expected 0 to 2**64 - 1")
    return byte_count


def volume(byte_count: int) -> None:
    """Adds to the volume of the thread's innermost synchronous scope."""
    if _enabled.value:
        _add_volume(_check_volume(byte_count))


def thread_name(name: str) -> None:
    """Names the calling thread."""
    _check_name(name)
    _set_thread_name(_encode(name))


def pause() -> None:
    """Stops recording. Scopes that are open still end and count."""
    _pause()


def resume() -> None:
    _resume()


def is_on() -> bool:
    """True if profiling is started and not paused."""
    return bool(_is_on())


def reset() -> None:
    """Discards every total and record so far."""
    _check_result(_reset())


def dump(path: Union[str, bytes, "os.PathLike[str]"]) -> None:
    """Writes a snapshot. Raises OSError, with ENODATA if profiling is off."""
    encoded_path = os.fsencode(path)
    _check_result(_dump(encoded_path), encoded_path)
