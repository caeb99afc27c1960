"""Files are written whole or not at all."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vrcheck.errors import InvalidInput


def write(path: str | Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure leaves the old one as it was."""
    target = Path(path).resolve()
    draft = target.with_name(f".vrcheck-{os.getpid()}.tmp")
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    require_writable(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from error


def require_writable(path: str | Path) -> None:
    """Refuse before a long run what would fail after it."""
    target = Path(path).resolve()
    if os.path.exists(target) and not target.is_file():
        raise InvalidInput(f"cannot write {path}: it exists and is not a file")
    nearest = next(folder for folder in target.parents if os.path.exists(folder))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InvalidInput(f"cannot write {path}: {nearest} is not a writable directory")


def to_json(document: Any) -> str:
    return json.dumps(_strict(document), indent=1) + "\n"


def _strict(value: Any) -> Any:
    """JSON has no infinity, NaN or fraction, so those become text."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, str | int | None) else str(value)
