"""What is measured and demanded, and how it is presented."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from reportgen.spec.fields import AnyCase, BaseSpec, Count, Many, Name, Number, ParameterValue, Text, as_list
from reportgen.spec.parts.estimator import Limits
from reportgen.spec.parts.slice_forms import SlicingName, slicing_key
from reportgen.spec.scalars import PlainScalar

Format = Literal["html", "pdf", "md", "figures", "latex", "predictions", "json"]
Section = Literal[
    "contents", "data", "comparison", "models", "glossary", "methods", "checklist", "provenance", "sign_off"
]


class MetricSpec(BaseSpec):
    """A metric. Its parameters, such as `beta`, stand beside these keys."""

    shorthand = "name"

    name: Name
    """Its name in the report. Default: its type."""
    type: Name | None = None
    """A built-in metric, or the dotted path of your own function. Default: its name."""
    needs: Annotated[Literal["labels", "scores", "probabilities", "values"], AnyCase] | None = None
    """What your own function is given beside the truth."""
    better: Annotated[Literal["higher", "lower"], AnyCase] | None = None
    """Which values of your own function are better."""
    parameters: dict[str, ParameterValue] = {}
    """Its parameters, for one whose name is among these keys."""

    @classmethod
    def complete(cls, keys: dict[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in keys.items() if key in cls.model_fields}
        others = {key: value for key, value in keys.items() if key not in own}
        if "." not in str(own.get("type")):  # a built-in metric takes no free text, so quotes mean nothing
            others = {
                key: PlainScalar(value) if isinstance(value, str) else value for key, value in others.items()
            }
        if others and isinstance(given := own.get("parameters", {}), dict):
            own["parameters"] = given | others
        if isinstance(own.get("type"), str):
            own.setdefault("name", own["type"].rpartition(".")[2])
        return own


class CompareSpec(BaseSpec):
    """Which pairs of models are tested."""

    shorthand = "against"

    against: Name
    """The model with which every other is compared."""


def _each_or_list(data: Any) -> Any:
    return "each" if data == "each" else as_list(data)


class RequirementLimits(Limits):
    """Limits on a value, or on how it differs between groups."""

    min_ratio: Annotated[Number, Field(gt=0, le=1)] | None = None
    """The least that the lowest group's value may be, as a share of the highest group's."""
    max_gap: Annotated[Number, Field(ge=0)] | None = None
    """The most that the highest group's value may exceed the lowest group's."""


class RequirementSpec(RequirementLimits):
    """A condition of `metric`, `beats`, `not_worse_than`, `psi` or `no_findings`. A failure exits with 1."""

    metric: Name | None = None
    """The metric that must lie within `min` and `max`, or on which two models are compared."""
    psi: Name | None = None
    """What may drift by at most `max` from the training to the test rows: score, a feature, or each."""
    model: Name | None = None
    """The model that must pass. Default: the leader."""
    dataset: Name | None = None
    """The dataset on which it must pass. Default: each."""
    bound: bool = False
    """The near end of the interval must pass too."""
    warn: RequirementLimits | None = None
    """Tighter limits, beyond which the requirement still passes, but with a caution."""
    slices: Annotated[
        Literal["each"] | list[SlicingName] | None,
        BeforeValidator(_each_or_list, json_schema_input_type=Many[SlicingName]),
    ] = None
    """The metric must pass on every slice: of each sliced column, or of those listed."""
    across: SlicingName | None = None
    """A protected or sliced column, between whose groups `metric` must meet `min_ratio` or `max_gap`."""
    classes: Annotated[
        Literal["each"] | list[Text] | None, BeforeValidator(_each_or_list, json_schema_input_type=Many[Text])
    ] = None
    """The metric must pass for each class, or for those listed, scored against the rest."""
    min_rows: Annotated[Count, Field(ge=1)] | None = None
    """Exempts the slices, groups and classes whose metric rests on fewer test rows."""
    beats: Name | None = None
    """A model that must be significantly worse, on `metric` or else the primary metric."""
    not_worse_than: Name | None = None
    """A model that must be shown to be ahead by less than `margin`, if at all."""
    margin: Annotated[Number, Field(ge=0)] | None = None
    """In the metric's unit: the least gain for `beats`, or the greatest loss for `not_worse_than`."""
    no_findings: Annotated[Many[Text], Field(min_length=1)] | None = None
    """Codes of findings that the audit must not make."""

    @property
    def rival(self) -> str | None:
        return self.beats or self.not_worse_than

    @property
    def kind(self) -> Literal["metric", "beats", "not_worse_than", "no_findings", "psi"]:
        if self.rival:
            return "beats" if self.beats else "not_worse_than"
        return "metric" if self.metric else "psi" if self.psi else "no_findings"

    @property
    def slicings(self) -> list[str]:
        """The sliced columns that it names."""
        return [self.across] if self.across else self.slices if isinstance(self.slices, list) else []

    def covers(self, slicing: str) -> bool:
        return self.slices == "each" or slicing_key(slicing) in map(slicing_key, self.slicings)


class AcknowledgementSpec(BaseSpec):
    """A finding that the author accepts. The report still shows it, with the reason."""

    code: Name
    """The finding's code."""
    reason: Name
    """Why it is acceptable."""
    dataset: Name | None = None
    """Only on this dataset."""
    model: Name | None = None
    """Only of this model."""
    column: Name | None = None
    """Only about this column."""


class ReportSpec(BaseSpec):
    """The documents' form."""

    formats: Many[Annotated[Format, AnyCase]] = ["html", "pdf"]
    """The files to write, unless --format names others. results.json is always written."""
    page: Annotated[Literal["A4", "Letter"], AnyCase] = "A4"
    """The PDF's paper size."""
    authors: Many[Text] = []
    """Names for the first page."""
    date: Name | None = None
    """The report's date, for the first page. It is shown as typed."""
    version: Name | None = None
    """The report's version, for the first page. It is shown as typed."""
    logo: Name | None = None
    """An image file, relative to the spec."""
    templates: Name | None = None
    """A folder whose templates override the bundled ones."""
    sections: dict[Text, Text] = {}
    """Your own sections, as {heading: Markdown}."""
    include: Many[Annotated[Section, AnyCase]] | None = None
    """The sections to show after the summary. Default: all."""
