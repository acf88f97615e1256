"""Makes models of JSON. Fields that a newer server adds are left out."""

import base64
import dataclasses
import functools
import types
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Model = TypeVar("Model")


def decode(model: type[Model], data: Mapping[str, Any]) -> Model:
    readers = _readers(model)  # type: ignore[arg-type]  # mypy does not know that a class is hashable
    return model(**{name: read(data[key]) for key, name, read in readers if data.get(key) is not None})


@functools.cache
def _readers(model: type) -> list[tuple[str, str, Callable[[Any], Any]]]:
    return [(name.removesuffix("_"), name, _reader(hint)) for name, hint in get_type_hints(model).items()]


def _reader(hint: Any) -> Callable[[Any], Any]:
    if get_origin(hint) is types.UnionType:
        return _reader(get_args(hint)[0])
    if get_origin(hint) is list:
        read = _reader(get_args(hint)[0])
        return lambda items: [read(item) for item in items]
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return functools.partial(decode, hint)
    special: dict[Any, Callable[[Any], Any]] = {datetime: datetime.fromisoformat, bytes: base64.b64decode}
    return special.get(hint, lambda value: value)
