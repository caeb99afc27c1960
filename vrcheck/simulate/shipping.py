"""Pickles that carry the user's own code, which a worker may find edited, or not at all."""

import marshal
import os
import site
import sys
import sysconfig
from annotationlib import Format, get_annotations
from contextlib import ExitStack
from io import BytesIO
from operator import getitem
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

lazy import cloudpickle

_INSTALLED = tuple(
    os.path.join(folder, "")
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
)


def is_local(module: ModuleType | None) -> bool:
    """Whether it is the user's own code, which may change between two runs."""
    names = getattr(module, "__dict__", {})
    file = names.get("__file__") or ""
    ours = names.get("__name__", "").partition(".")[0] in ("vrcheck", "__main__")
    return file.endswith(".py") and not file.startswith(_INSTALLED) and not ours


def local_modules() -> list[ModuleType]:
    loaded = list(sys.modules.items())
    return [module for key, module in loaded if is_local(module) and module.__name__ == key]


def spell_out_unknown_types(function: FunctionType) -> None:
    """cloudpickle evaluates annotations, which may name what only a type checker imports."""
    try:
        get_annotations(function)
    except NameError:
        function.__annotations__ = get_annotations(function, format=Format.STRING)


def pickled(value: Any, by_value: list[ModuleType]) -> bytes:
    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, x: Any) -> Any:
            if isinstance(x, CodeType):  # cloudpickle would drop its file, which messages name
                return marshal.loads, (marshal.dumps(x),)
            if isinstance(x, LazyImportType):
                return getitem, ([x.resolve()], 0)
            if isinstance(x, FunctionType):
                spell_out_unknown_types(x)
            return super().reducer_override(x)

    already = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as registered:
        for module in by_value:
            if module.__name__ not in already:
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        Pickler(file := BytesIO()).dump(value)
        return file.getvalue()
