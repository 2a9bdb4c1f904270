"""The spec's JSON Schema: its types, widened by the shorthands and spellings that the loader accepts."""

import re
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from reportgen.metrics.catalogue import DEFINITIONS
from reportgen.spec.model import MetricSpec, ModelSpec, PreprocessSpec, Spec

_NUMBER_AS_TEXT = r"^\s*([-+]?[0-9.][-+0-9.eE]*|0[ox][0-9a-fA-F]+)\s*$"
_FLAG_WORDS = ("true", "false", "yes", "no", "on", "off", "t", "f", "y", "n", "0", "1")
# The loader reads a label such as 1, true or null as text, but an editor's YAML parser does not.
_TEXT = ["string", "number", "boolean", "null"]
_NOTHING = {"type": "null"}


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_Generator)
    parts = schema["$defs"]
    parts |= {"Grid": _grid(), "Range": _range()}
    grid = {"$ref": "#/$defs/Grid"}
    parts["ModelSpec"]["properties"]["grid"]["anyOf"] = [grid, {"type": "array", "items": grid}, _NOTHING]
    for part, key in (("SplitSpec", "validation"), ("PreprocessSpec", "pca")):
        parts[part]["properties"][key]["anyOf"] += [_any_case(["none", "false"]), {"const": False}]
    parts["MetricSpec"]["properties"]["type"]["examples"] = list(DEFINITIONS)
    schema["patternProperties"] = {"^x-": {"description": "Ignored. It can hold anchors."}}
    schema |= {"if": {"required": ["extends"]}, "else": {"required": schema.pop("required")}}
    return {"$schema": _Generator.schema_dialect, **schema, "title": "reportgen spec"}


def _any_case(words: list[str]) -> JsonSchemaValue:
    """JSON Schema's patterns have no flag for ignoring case."""
    spellings = (
        re.sub("[a-zA-Z.]", lambda found: f"[{found[0].lower()}{found[0].upper()}]", word) for word in words
    )
    return {"type": "string", "pattern": f"^({'|'.join(spellings)})$"}


def _range() -> JsonSchemaValue:
    number = {"type": ["number", "string"], "pattern": _NUMBER_AS_TEXT}
    ends = {"type": "array", "items": number, "minItems": 2, "maxItems": 2}
    return {
        "type": "object",
        "additionalProperties": False,
        "oneOf": [{"required": ["range"]}, {"required": ["log", "count"]}],
        "properties": {
            "range": {**ends, "description": "The first and last of evenly spaced values."},
            "log": {**ends, "description": "The first and last of values that grow by a constant factor."},
            "step": {**number, "description": "The distance between the values of a range. Default 1."},
            "count": {**number, "description": "The number of values."},
        },
    }


def _grid() -> JsonSchemaValue:
    values = {"anyOf": [{"not": {"type": "object"}}, {"$ref": "#/$defs/Range"}]}
    searchable = {f"preprocess.{key}": field for key, field in PreprocessSpec.model_fields.items()}
    searchable |= {key: ModelSpec.model_fields[key] for key in ("balance", "calibrate")}
    described = {key: {**values, "description": field.description} for key, field in searchable.items()}
    return {"type": "object", "properties": described, "additionalProperties": values}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": _TEXT}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return {**super().int_schema(schema), "type": ["integer", "string"], "pattern": _NUMBER_AS_TEXT}

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return {**super().float_schema(schema), "type": ["number", "string"], "pattern": _NUMBER_AS_TEXT}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"anyOf": [{"type": "boolean"}, _any_case(list(_FLAG_WORDS)), {"enum": [0, 1]}]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return {"anyOf": [{"enum": schema["expected"]}, _any_case(schema["expected"])]}

    def list_schema(self, schema: core_schema.ListSchema) -> JsonSchemaValue:
        many = super().list_schema(schema)
        return {"anyOf": [many, many["items"], _NOTHING]}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"anyOf": [self.generate_inner(choice) for choice in schema["choices"].values()]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A key that has a default may be left empty."""
        given = super().default_schema(schema)
        default = {"default": given.pop("default")} if "default" in given else {}
        forms = given["anyOf"] if given.keys() == {"anyOf"} else [given]
        return {"anyOf": forms if _NOTHING in forms else [*forms, _NOTHING], **default}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        part, mapping = schema["cls"], super().model_schema(schema)
        if part is MetricSpec:
            mapping |= {"additionalProperties": True, "required": [], "examples": list(DEFINITIONS)}
        if part.shorthand:
            single = mapping["properties"][part.shorthand]
            return {**mapping, "type": ["object", *_TEXT], "if": {"not": {"type": "object"}}, "then": single}
        return mapping if "required" in mapping else {**mapping, "type": ["object", "null"]}
