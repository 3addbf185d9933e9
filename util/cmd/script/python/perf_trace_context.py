"""What a handler may ask about the current sample beyond its arguments."""

import sys as _sys
from typing import Iterator, List, Optional, Tuple

__all__ = [
    "common_flags",
    "common_lock_depth",
    "common_pc",
    "perf_sample_insn",
    "perf_sample_srccode",
    "perf_sample_srcline",
    "perf_script_context",
    "perf_set_itrace_options",
]

_Place = Tuple[Optional[bytes], Optional[str], int]


class Context:
    common_fields: Optional[Tuple[int, ...]] = None
    place: Optional[_Place] = None


perf_script_context = Context()


def _perf_set_common_fields(*fields: int) -> None:
    perf_script_context.common_fields = fields


def _perf_set_place(place: _Place) -> None:
    perf_script_context.place = place


def _sources_of_users() -> Iterator[bytes]:
    own = _sys.modules[__name__]
    offered = {id(own), *(id(getattr(own, name)) for name in __all__)}
    for name, module in list(_sys.modules.items()):
        variables = getattr(module, "__dict__", {})
        if variables.get("__file__") and (name == "__main__" or not offered.isdisjoint(map(id, variables.values()))):
            try:
                with open(variables["__file__"], "rb") as file:
                    yield file.read()
            except OSError:
                continue


def _needed_setters() -> List[str]:
    """perf calls a setter before every handler, which only a script that names one of its readers should pay for."""
    readers = {
        _perf_set_common_fields: (common_flags, common_pc, common_lock_depth),
        _perf_set_place: (perf_sample_insn, perf_sample_srcline, perf_sample_srccode),
    }
    text = b"".join(_sources_of_users())
    return [setter.__name__ for setter, names in readers.items() if any(f.__name__.encode() in text for f in names)]


def _unavailable() -> RuntimeError:
    return RuntimeError(
        "perf sent no context. Ask for it in a sample's handler, from a file that is imported before the first event."
    )


def _common_field(context: Context, index: int) -> int:
    if context.common_fields is None:
        raise _unavailable()
    return context.common_fields[index]


def _place(context: Context) -> _Place:
    if context.place is None:
        raise _unavailable()
    return context.place


def common_flags(context: Context) -> int:
    return _common_field(context, 0)


def common_pc(context: Context) -> int:
    return _common_field(context, 1)


def common_lock_depth(context: Context) -> int:
    return _common_field(context, 2)


def perf_sample_insn(context: Context) -> Optional[bytes]:
    return _place(context)[0]


def perf_sample_srcline(context: Context) -> Tuple[Optional[str], int]:
    return _place(context)[1:]


def perf_sample_srccode(context: Context) -> Tuple[Optional[str], int, Optional[str]]:
    import linecache
    import os.path

    file, line = perf_sample_srcline(context)
    text = linecache.getline(file, line) if file and os.path.isfile(file) else ""
    return file, line, text.rstrip("\n") if text else None


def perf_set_itrace_options(context: Context, options: str) -> int:
    raise NotImplementedError("this perf does not decode AUX area traces, so it has no itrace options")
