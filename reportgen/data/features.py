"""Which columns a model may learn from, and why the others are left out."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.data.context import LoadContext
from reportgen.data.dataset import LoadDecision
from reportgen.data.identifiers import IDENTIFIER, identifies_rows
from reportgen.data.kinds import TypedColumn, read_typed
from reportgen.data.roles import Roles
from reportgen.data.table import RawTable
from reportgen.errors import listing
from reportgen.results import ColumnKind


@dataclass(frozen=True, eq=False)
class Features:
    typed: Mapping[str, TypedColumn]
    left_out: Mapping[str, str]


def stated_kind(roles: Roles, name: str) -> ColumnKind | None:
    return "categorical" if name in roles.categorical else "text" if name in roles.text else None


def choose_features(
    context: LoadContext, table: RawTable, roles: Roles, models_by_column: Mapping[str, str], is_trained: bool
) -> Features:
    """`models_by_column` names the model of each column of ready predictions."""
    reasons = dict.fromkeys(roles.drop, "dropped by the spec")
    reasons |= {name: f"predictions of {model}" for name, model in models_by_column.items()}
    reasons |= {name: role for role, name in reversed(list(roles.single.items()))}
    if roles.features is not None:
        candidates, otherwise = list(roles.features), "not listed in features"
    elif is_trained:
        reasons = dict.fromkeys(table.nameless, "has no name") | reasons
        candidates, otherwise = [name for name in table.names if name not in reasons], ""
    else:
        candidates, otherwise = [], "not used, as no model is trained"
    typed = {}
    for name in candidates:
        feature = context.attempt(read_typed, table.column(name), stated_kind(roles, name))
        if feature and (reason := _reason_to_exclude(context, table, roles, name, feature)):
            reasons[name] = reason
        elif feature:
            typed[name] = feature
    left_out = {name: reasons.get(name, otherwise) for name in table.names if name not in typed}
    if is_trained and not typed and not context.problems:
        found = listing(f"{name} ({reason})" for name, reason in left_out.items()).replace('"', "")
        hint = "list the columns to learn from under `features`"
        raise context.error(context.keys(), f"no column is left to be a feature: {found}", hint, at_key=True)
    for name, feature in typed.items():
        context.remark(name, feature.remarks)
    return Features(typed, left_out)


def _reason_to_exclude(
    context: LoadContext, table: RawTable, roles: Roles, name: str, feature: TypedColumn
) -> str | None:
    listed = roles.features is not None
    if feature.values.isna().all():
        if listed:
            context.remark(name, ["left out although `features` lists it, since it has no values"])
        return "has no values"
    if name in roles.text or name == roles.single.get("time"):
        return None
    evidence = identifies_rows(table.column(name), feature)
    if evidence is None:
        return None
    outcome = "It is used because `features` lists it." if listed else "It was left out."
    context.decisions.append(
        LoadDecision("id_feature", f'Column "{name}" {evidence}. {outcome}', name, listed)
    )
    return None if listed else IDENTIFIER
