"""Label selectors: matching them, describing them, and reading kubectl's `-l` syntax."""

import re
from collections.abc import Callable

from kubectl_units.errors import UnitsError
from kubectl_units.objects.meta import Labels, LabelSelector, NodeSelector, NodeSelectorTerm, Requirement

_INT64 = re.compile(r"[+-]?[0-9]{1,19}")
_TERM = re.compile(
    r"\s*(?:!\s*(?P<absent>[\w./-]+)|(?P<key>[\w./-]+)"
    r"(?:\s*(?P<sign>==|=|!=|>|<)\s*(?P<value>[\w.-]*)|\s+(?P<word>in|notin)\s*\((?P<values>[\w.,\s-]*)\))?)"
    r"\s*(?:,(?!\s*$)|$)",
    re.ASCII,
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


def holds(requirement: Requirement, labels: Labels) -> bool:
    value, operator = labels.get(requirement.key), requirement.operator
    if operator == "In":
        return value in requirement.values
    if operator == "NotIn":
        return value not in requirement.values
    if operator in ("Exists", "DoesNotExist"):
        return (value is not None) == (operator == "Exists")
    if value is None or len(requirement.values) != 1:
        return False
    if not (_INT64.fullmatch(value) and _INT64.fullmatch(requirement.values[0])):
        return False
    difference = int(value) - int(requirement.values[0])
    return (operator == "Gt" and difference > 0) or (operator == "Lt" and difference < 0)


def matches(selector: LabelSelector | None, labels: Labels) -> bool:
    """A missing selector matches nothing, and an empty one everything."""
    return (
        selector is not None
        and selector.match_labels.items() <= labels.items()
        and all(holds(requirement, labels) for requirement in selector.match_expressions)
    )


def term_matches(term: NodeSelectorTerm, labels: Labels, name: str | None) -> bool:
    """An empty term matches nothing. With no name, matchFields is ignored, as it is for volumes."""
    return (
        bool(term.match_expressions or term.match_fields)
        and all(holds(requirement, labels) for requirement in term.match_expressions)
        and (name is None or all(holds(field, {"metadata.name": name}) for field in term.match_fields))
    )


def node_matches(selector: NodeSelector | None, labels: Labels, name: str | None = None) -> bool:
    return selector is None or any(term_matches(t, labels, name) for t in selector.node_selector_terms)


def excludes_all(selector: NodeSelector, values_of: Callable[[str], set[str]]) -> bool:
    """Whether every term asks for a label value that none of some nodes has."""
    return all(
        any(
            found.operator == "In" and values_of(found.key).isdisjoint(found.values) for found in term.match_expressions
        )
        for term in selector.node_selector_terms
    )


def with_own_values(
    selector: LabelSelector | None, keys: tuple[str, ...], labels: Labels, operator: str = "In"
) -> LabelSelector | None:
    """Merge matchLabelKeys (or mismatchLabelKeys, with NotIn); keys that the pod lacks are skipped."""
    if selector is None or not keys:
        return selector
    # The API server has already done this for a real pod, with the labels that it had then.
    merged = {requirement.key for requirement in selector.match_expressions if requirement.operator == operator}
    own = tuple(Requirement(key, operator, (labels[key],)) for key in keys if key in labels and key not in merged)
    return LabelSelector(selector.match_labels, selector.match_expressions + own)


def describe_requirement(requirement: Requirement) -> str:
    key, values = requirement.key, ",".join(requirement.values)
    if requirement.operator == "In" and len(requirement.values) == 1:
        return f"{key}={values}"
    forms = {"Exists": key, "DoesNotExist": f"!{key}", "Gt": f"{key}>{values}", "Lt": f"{key}<{values}"}
    return forms.get(requirement.operator, f"{key} {requirement.operator.lower()} ({values})")


def describe(selector: LabelSelector | None) -> str:
    """In `-l` syntax, which the API server also takes."""
    if selector is None:
        return ""
    pairs = [f"{key}={value}" for key, value in selector.match_labels.items()]
    return ",".join(pairs + [describe_requirement(found) for found in selector.match_expressions])


def describe_nodes(selector: NodeSelector) -> str:
    return " or ".join(
        ",".join(map(describe_requirement, term.match_expressions + term.match_fields)) or "an empty term"
        for term in selector.node_selector_terms
    )


def parse(text: str) -> LabelSelector:
    requirements, position = [], 0
    while text[position:].strip():
        found = _TERM.match(text, position)
        if not found:
            raise UnitsError(f'"{text}" is not a label selector: expected a form such as app=web,tier!=db')
        position = found.end()
        if found["absent"]:
            requirements.append(Requirement(found["absent"], "DoesNotExist"))
        elif operator := found["sign"] or found["word"]:
            values = (found["value"] or found["values"] or "").split(",")
            requirements.append(Requirement(found["key"], _OPERATORS[operator], tuple(map(str.strip, values))))
        else:
            requirements.append(Requirement(found["key"], "Exists"))
    return LabelSelector({}, tuple(requirements))
