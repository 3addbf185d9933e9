"""Runs a user's script inside the child interpreter. util/cmd/script/interpreter.h describes the exchange with perf."""

import _socket
import builtins
import os
import pickle
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, BinaryIO, Callable, Dict, Iterator, List, Optional, Tuple

STATUS_INTERRUPTED = 130

syscall_names: Dict[int, str] = {}


class EmbeddedModules:
    """An importer for the modules that perf sent. It comes last, so a script's own Util.py wins."""

    def __init__(self, sources: Dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> Optional[ModuleSpec]:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self.sources else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], f"<perf module {module.__name__}>", "exec"), vars(module))


def define_value_name(event: str, field: str, delimiter: Optional[str], value: int, name: str) -> None:
    """Tells Core of one name in a __print_flags(), which has a delimiter, or in a __print_symbolic()."""
    script = sys.modules["__main__"]
    core = script if hasattr(script, "define_flag_value") else sys.modules.get("Core")
    if core is None or not hasattr(core, "define_flag_value"):
        return
    if delimiter is None:
        core.define_symbolic_field(event, field)
        core.define_symbolic_value(event, field, value, name)
    else:
        core.define_flag_field(event, field, delimiter)
        core.define_flag_value(event, field, value, name)


def load_script(path: str) -> ModuleType:
    script = ModuleType("__main__")
    vars(script).update(__file__=path, __builtins__=builtins, __loader__=SourceFileLoader("__main__", path))
    sys.modules["__main__"] = script
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(script))
    return script


def refuse_unsupported(script: ModuleType) -> None:
    if getattr(script, "perf_db_export_mode", False):
        sys.exit("Error: this perf has no perf_db_export_mode. Export the samples from process_event() instead.")
    if any(name.startswith("stat__") and callable(value) for name, value in vars(script).items()):
        sys.exit("Error: this perf calls no stat__ handlers. Read the counts from 'perf stat report' instead.")


def count_arguments(function: Callable[..., object]) -> int:
    if hasattr(function, "__wrapped__"):
        return count_arguments(function.__wrapped__)
    code = getattr(function, "__code__", None)
    return int(code.co_argcount) - hasattr(function, "__self__") if code else 0


def functions_of(script: ModuleType) -> Iterator[Tuple[str, int]]:
    for name, value in vars(script).items():
        if name.isidentifier() and callable(value):
            yield name, count_arguments(value)


def announce(stream: BinaryIO, script: ModuleType) -> None:
    import perf_trace_context

    functions = [*functions_of(script), *((name, 0) for name in perf_trace_context._needed_setters())]
    connection = _socket.socket(fileno=os.dup(stream.fileno()))
    connection.sendall("".join(f"{name} {count}\n" for name, count in functions).encode() + b"\n")
    connection.shutdown(_socket.SHUT_WR)
    connection.close()


def call_if_defined(script: ModuleType, name: str) -> None:
    function = getattr(script, name, None)
    if callable(function):
        function()


def run(stream: BinaryIO, path: str) -> int:
    script = load_script(path)
    refuse_unsupported(script)
    call_if_defined(script, "trace_begin")
    try:
        # On every way out, perf must learn that nobody reads any more.
        with stream:
            announce(stream, script)
            status = 0 if pickle.load(stream) else 1
    except KeyboardInterrupt:
        status = STATUS_INTERRUPTED
    if status != 1:
        call_if_defined(script, "trace_end")
    sys.stdout.flush()
    return status


def die_if_reader_left() -> None:
    """As any other program in a pipeline would. A broken pipe of the script's own is left to be reported."""
    import select
    import signal

    poller = select.poll()
    poller.register(1, 0)
    if poller.poll(0):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGPIPE)


def report(error: BaseException) -> None:
    if isinstance(error, BrokenPipeError):
        die_if_reader_left()
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    try:
        sys.stdout.flush()
    except (OSError, ValueError):
        pass
    sys.excepthook(type(error), error.with_traceback(frames), frames)


def main(stream: BinaryIO, sources: Dict[str, str], names: Dict[int, str], arguments: List[str]) -> None:
    syscall_names.update(names)
    os.set_inheritable(stream.fileno(), False)
    sys.modules["perf_runner"] = sys.modules["__main__"]
    sys.meta_path.append(EmbeddedModules(sources))
    sys.argv = arguments
    try:
        sys.exit(run(stream, arguments[0]))
    except Exception as error:
        report(error)
        sys.exit(1)
