"""Rebuilds a function so that it can reach only what is known to be pure.

A trace says what the code does to symbols. That is what it does to arrays only if the code cannot
tell the two apart, draw random numbers or keep state. So every instruction, attribute and outside
name must be on a list, through all helpers and closures; whatever is not listed is refused.
"""

import builtins
import dis
import linecache
import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from types import CellType, CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import numpy as np

from vrcheck.trace.build import constant
from vrcheck.trace.graph import Untraceable
from vrcheck.trace.library import substitute
from vrcheck.trace.symbol import Substitute, Symbol
from vrcheck.trace.wrapper import Wrapper

INSTRUCTIONS = frozenset(
    """
    RESUME NOP NOT_TAKEN EXTENDED_ARG POP_TOP POP_ITER PUSH_NULL COPY SWAP
    LOAD_CONST LOAD_SMALL_INT LOAD_GLOBAL LOAD_ATTR
    LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_AND_CLEAR LOAD_FAST_LOAD_FAST LOAD_FAST_BORROW
    LOAD_FAST_BORROW_LOAD_FAST_BORROW STORE_FAST STORE_FAST_LOAD_FAST STORE_FAST_STORE_FAST
    DELETE_FAST LOAD_DEREF STORE_DEREF LOAD_CLOSURE MAKE_CELL COPY_FREE_VARS
    MAKE_FUNCTION SET_FUNCTION_ATTRIBUTE CALL CALL_KW CALL_FUNCTION_EX
    CALL_INTRINSIC_1 RETURN_VALUE RETURN_GENERATOR YIELD_VALUE
    BINARY_OP UNARY_NEGATIVE UNARY_INVERT UNARY_NOT TO_BOOL COMPARE_OP
    BINARY_SLICE STORE_SUBSCR STORE_SLICE BUILD_SLICE
    BUILD_TUPLE BUILD_LIST LIST_APPEND LIST_EXTEND UNPACK_SEQUENCE UNPACK_EX
    GET_ITER FOR_ITER END_FOR JUMP_FORWARD JUMP_BACKWARD JUMP_BACKWARD_NO_INTERRUPT
    POP_JUMP_IF_TRUE POP_JUMP_IF_FALSE
    RAISE_VARARGS RERAISE LOAD_COMMON_CONSTANT
    """.split()  # noqa: SIM905
)
ATTRIBUTES = frozenset({"P", "r", "gamma", "shape", "ndim", "size", "T"})
# These may only be called: a bound method that is compared would tell whose it is.
METHODS = frozenset(
    {name for name in vars(Symbol) if not name.startswith("_")}
    | {"expected", "following", "replace", "append", "reduce"}
)
# These only word the refusal.
WORDS = {
    "EXC": "`try` or `with`",
    "WITH": "`with`",
    "NONE": "a test of identity",
    "IS_OP": "a test of identity",
    "IMPORT": "an import (move it to the top of the file)",
    "STORE": "a write to outside state",
    "FORMAT": "text made from a value",
}
HINTS = {
    "allclose": "np.where",
    "sort": "max or min",
}


class Located(Untraceable):
    """A refusal that names its line."""


def located(filename: str, line: int | None, why: object) -> Located:
    text = linecache.getline(filename, line or 0).strip()
    return Located(f"{os.path.basename(filename)}:{line}: {why}" + (f": `{text}`" if text else ""))


@contextmanager
def locating() -> Iterator[None]:
    """Turn any failure of traced code into a refusal at the last line outside the tracer."""
    try:
        yield
    except Located:
        raise
    except Exception as error:
        ours = os.path.dirname(os.path.dirname(__file__)) + os.sep
        frames = traceback.extract_tb(error.__traceback__)
        outside = [frame for frame in frames if not frame.filename.startswith(ours)]
        frame = (outside or frames)[-1]
        why = (
            error
            if isinstance(error, Untraceable)
            else f"not covered ({str(error).split('() ')[-1]})"
        )
        raise located(frame.filename, frame.lineno, why) from error


class Facade:
    """A module, of which only the admitted names can be had."""

    def __init__(self, module: ModuleType, admit: Callable[[Any], Any]) -> None:
        self._module, self._admit = module, admit

    def __getattr__(self, name: str) -> Any:
        module = self._module
        lazy = module.__name__.partition(".")[0] in ("vrcheck", "numpy", "scipy")
        if not (hasattr(module, name) if lazy else name in vars(module)):
            raise Untraceable(f"{module.__name__} has no {name}")
        return self._admit(getattr(module, name))

    def __eq__(self, other: object) -> bool:
        raise Untraceable("modules are compared")


class Rebuilder:
    """Makes copies of functions for symbols. `trusted` maps further functions to stand-ins."""

    def __init__(self, trusted: Mapping[Any, Any]) -> None:
        self.done: dict[int, Any] = {id(x): stand_in for x, stand_in in trusted.items()}

    def admit(self, x: Any) -> Any:
        """What traced code sees in place of x."""
        if id(x) in self.done:
            return self.done[id(x)]
        if (stand_in := substitute(x)) is not None:
            return stand_in
        kind = type(x)
        if kind is LazyImportType:
            return self.admit(x.resolve())
        if kind in (float, np.float64, Fraction):  # as a symbol, 1 - 0.9 is exactly 1/10
            return Symbol(constant(x)) if abs(x) < np.inf else float(x)
        if x is None or x is ... or kind in (int, bool, str):
            refuse_templates(x)
            return x
        if kind is tuple:
            return tuple(map(self.admit, x))
        if isinstance(x, ModuleType):
            return Facade(x, self.admit)
        if isinstance(x, Wrapper) and kind.__call__ is Wrapper.__call__:
            return Substitute(self.admit(x.function))
        if kind is partial:
            bound = partial(self.admit(x.func), *self.admit(x.args), **self.each(x.keywords))
            return Substitute(bound)
        if kind is FunctionType and (x.__module__ or "").split(".")[0] not in ("numpy", "scipy"):
            return self.rebuild(x)
        if callable(x) and hasattr(x, "__name__"):
            hint = f"; use {HINTS[x.__name__]}" if x.__name__ in HINTS else ""
            raise Untraceable(f"{x.__name__} is not among the functions known to be pure{hint}")
        raise Untraceable(f"a {kind.__name__} from outside the function may hold state")

    def each(self, named: Mapping[str, Any] | None) -> dict[str, Any]:
        return {name: self.admit(x) for name, x in (named or {}).items()}

    def rebuild(self, function: FunctionType) -> FunctionType:
        code = function.__code__
        cells = {name: CellType() for name in code.co_freevars}
        closed = dict(zip(cells, function.__closure__ or (), strict=True))
        scope: dict[str, Any] = {"__builtins__": {}}
        copy = FunctionType(code, scope, function.__name__, closure=tuple(cells.values()))
        self.done[id(function)] = copy

        def resolve(op: dis.Instruction) -> Any:
            name = op.argval
            if op.opname == "LOAD_GLOBAL":
                home = function.__globals__ if name in function.__globals__ else vars(builtins)
                if name not in home:
                    raise Untraceable(f"{name} is not defined")
                scope[name] = self.admit(home[name])
                return scope[name]
            if op.opname == "LOAD_DEREF" and name in cells:
                cells[name].cell_contents = self.admit(closed[name].cell_contents)
                return cells[name].cell_contents
            return None

        scan(code, resolve)
        try:
            copy.__defaults__ = self.admit(function.__defaults__)
            copy.__kwdefaults__ = self.each(function.__kwdefaults__)
        except Located:
            raise
        except Untraceable as why:
            raise located(code.co_filename, code.co_firstlineno, why) from None
        return copy


def refuse_templates(x: object) -> None:
    """With "%r" at hand, `%` would spell out what a symbol is."""
    if "%" in repr(x):
        raise Untraceable(f"{WORDS['FORMAT']} is not known to be pure")


def is_shortcut(op: dis.Instruction, previous: dis.Instruction) -> bool:
    """Python itself tests `tuple` or `list` for identity, when it is called on a generator."""
    builtin = previous.opname == "LOAD_COMMON_CONSTANT" and previous.argrepr in ("tuple", "list")
    return op.opname == "IS_OP" and builtin and not op.is_jump_target


def is_annotations(inner: CodeType, outer: CodeType) -> bool:
    """They are compiled as a function, which no code can reach unless it has that name itself."""
    names = *outer.co_varnames, *outer.co_cellvars, *outer.co_freevars
    return inner.co_name == "__annotate__" and inner.co_name not in names


def scan(code: CodeType, resolve: Callable[[dis.Instruction], Any]) -> None:
    """Refuse what is not listed, on every path and in nested functions too."""
    loaded: Any = None  # the outside object that the last instruction loaded
    ops = list(dis.get_instructions(code))
    for previous, op in zip([ops[0], *ops], ops, strict=False):
        loaded = None if op.is_jump_target else loaded
        try:
            outer = op.opname == "STORE_DEREF" and op.argval in code.co_freevars
            if op.opname == "LOAD_CONST" and not isinstance(op.argval, CodeType):
                refuse_templates(op.argval)
            if not (op.opname in INSTRUCTIONS or is_shortcut(op, previous)) or outer:
                what = next((w for part, w in WORDS.items() if part in op.opname), op.opname)
                raise Untraceable(f"{what} is not known to be pure")
            if op.opname != "LOAD_ATTR":
                loaded = loaded if op.opname == "EXTENDED_ARG" else resolve(op)
            elif isinstance(loaded, Facade) and not op.argval.startswith("_"):
                loaded = getattr(loaded, op.argval)
            elif op.argval in ATTRIBUTES or (op.argval in METHODS and "NULL|self" in op.argrepr):
                loaded = None
            else:
                raise Untraceable(f".{op.argval} is not among the attributes known to be pure")
        except Located:
            raise
        except (Untraceable, ValueError) as why:  # a ValueError is a closure's empty cell
            line = (op.positions and op.positions.lineno) or code.co_firstlineno
            raise located(code.co_filename, line, why) from None
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and not is_annotations(inner, code):
            scan(inner, resolve)
