"""A marked function that stays callable as written, and that the tracer sees through."""

from collections.abc import Callable
from typing import Any, final


class Wrapper:
    function: Callable[..., Any]

    @final
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)
