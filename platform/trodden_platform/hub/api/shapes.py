"""Finds the first fault in the shape of a large body.

Pydantic lists every fault, which for a million bad values takes minutes and gigabytes. So a large body first meets a
copy of its model's schema that builds no models, and that looks no further once an object has had a fault.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import SchemaValidator, core_schema

from trodden_taskgraph import limits

# Of a schema's keys, these hold other schemas.
_PARTS = frozenset({"schema", "items_schema", "keys_schema", "values_schema", "choices", "definitions"})


def _first_fault(known: Collection[str]) -> Callable[..., None]:
    def check(value: Any, handler: Callable[[Any], Any], info: core_schema.ValidationInfo[list[bool]]) -> None:
        if faults := info.context:
            return
        try:
            for key in value if isinstance(value, dict) else ():
                if key not in known:
                    raise ValueError(f"the key '{key[:80]}' is unknown")
            handler(value)
        except ValueError:
            faults.append(True)
            raise

    return check


def _few_keys(value: Any) -> Any:
    if isinstance(value, dict) and len(value) > limits.BODY_KEYS:
        raise ValueError(f"an object can have {limits.BODY_KEYS:,} keys")
    return value


def _object(fields: dict[str, Any]) -> core_schema.CoreSchema:
    checked = {
        name: core_schema.typed_dict_field(_shape(field["schema"]), required=field["schema"]["type"] != "default")
        for name, field in fields.items()
    }
    return core_schema.with_info_wrap_validator_function(
        _first_fault(set(fields)), core_schema.typed_dict_schema(checked)
    )


def _shape(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_shape(one) for one in schema]
    if "type" not in schema:  # the choices of a tagged union
        return {tag: _shape(one) for tag, one in schema.items()}
    match schema["type"]:
        case "model-fields":
            return _object(schema["fields"])
        case "model" | "default" | "function-after":
            return _shape(schema["schema"]) | ({"ref": schema["ref"]} if "ref" in schema else {})
    copy = {key: _shape(item) if key in _PARTS else item for key, item in schema.items()}
    if schema["type"] in ("tuple", "list", "dict"):
        copy["fail_fast"] = True
    return core_schema.no_info_before_validator_function(_few_keys, copy) if schema["type"] == "dict" else copy


@cache
def _validator(model: type[BaseModel]) -> SchemaValidator:
    return SchemaValidator(_shape(model.__pydantic_core_schema__))


def check(model: type[BaseModel], document: Any) -> None:
    """Raises a `ValidationError` if the document has a wrong key, type or size."""
    _validator(model).validate_python(document, context=[])
