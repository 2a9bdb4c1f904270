"""The `diagnostics` key, built from the definitions of the analyses."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_origin

from pydantic import BeforeValidator, Field, create_model

from reportgen.analyses import ANALYSES, Options
from reportgen.spec.fields import AnyCase, BaseSpec, Numeric, as_list

_READERS: dict[Any, Any] = {int: Numeric, float: Numeric, list: BeforeValidator(as_list), Literal: AnyCase}
_SWITCH: dict[str, Any] = {"true": {}, "yes": {}, "on": {}, "false": None, "no": None, "off": None}
# A generated class has no source, and pydantic would search every loaded module for it.
_NO_SOURCE = {"use_attribute_docstrings": False}


def _as_spec(options: type[Options]) -> Any:
    """The options, with their numbers, lists and choices read like those of any other key."""
    fields: dict[str, Any] = {
        name: Annotated[field.annotation, field, reader]
        for name, field in options.model_fields.items()
        if (reader := _READERS.get(get_origin(field.annotation) or field.annotation))
    }
    return create_model(options.__name__, __base__=(options, BaseSpec), __cls_kwargs__=_NO_SOURCE, **fields)


def _switched(data: Any, list_key: str | None) -> Any:
    """`true` stands for the default options, and `false` for not running the analysis."""
    if list_key and isinstance(data, list):
        return {list_key: data}
    return _SWITCH.get(data.casefold(), data) if isinstance(data, str) else data


def shorthand_of(key: str, written: str) -> str | None:
    """The option that a single value under this key stands for."""
    options = (each.options for each in ANALYSES.values() if each.key == key and each.options)
    return None if written.casefold() in _SWITCH else next((each.shorthand for each in options), None)


def _keys() -> dict[str, Any]:
    """Where analyses share a key, the one with options defines it."""
    keys: dict[str, Any] = {}
    for each in ANALYSES.values():
        if each.key and each.options:
            options = _as_spec(each.options)
            single = each.options.model_fields.get(each.options.shorthand or "")
            listed = single.annotation if single and get_origin(single.annotation) is list else None
            switch = BeforeValidator(
                partial(_switched, list_key=each.options.shorthand if listed else None),
                json_schema_input_type=bool | options | listed if listed else bool | options,
            )
            keys[each.key] = Annotated[options | None, switch], Field(None, description=each.function.__doc__)
        elif each.key:
            keys.setdefault(each.key, (bool, Field(False, description=each.function.__doc__)))
    return keys


if TYPE_CHECKING:

    class DiagnosticsSpec(BaseSpec):
        def __getattr__(self, key: str) -> Any: ...

else:
    DiagnosticsSpec = create_model(
        "DiagnosticsSpec",
        __base__=BaseSpec,
        __doc__="Analyses that run only on request.",
        __cls_kwargs__=_NO_SOURCE,
        **_keys(),
    )
