"""What every kind shares: metadata, selectors, conditions, and the marks that tie a field to protobuf."""

from enum import Flag, auto
from typing import Annotated, ClassVar, NamedTuple, dataclass_transform

from msgspec import Struct, field

from kubectl_units.quantity import Quantity

Quantities = dict[str, Quantity]
Labels = dict[str, str]


class Part(Flag):
    """Groups of fields. A command reads only the groups that it needs."""

    SIZE = auto()  # what accounting needs; always read
    IDENTITY = auto()
    LABELS = auto()
    PLACEMENT = auto()
    RUNTIME = auto()
    HISTORY = auto()  # differs between replicas, so reading it for a whole cluster is slow
    ALL = SIZE | IDENTITY | LABELS | PLACEMENT | RUNTIME | HISTORY


class Wire(NamedTuple):
    """A field's number in Kubernetes' protobuf schema. Fields without one are read from JSON only."""

    number: int
    part: Part = Part.SIZE
    is_time: bool = False
    # JSON inlines some structs (Volume's source) that protobuf keeps under this field number.
    inside: int = 0


# msgspec passes `frozen` on to subclasses; the decorator tells the type checker so.
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Fields(Struct, rename="camel", frozen=True):
    """A piece of an object, named as in JSON."""


class Owner(Fields):
    kind: Annotated[str, Wire(1)] = ""
    name: Annotated[str, Wire(3)] = ""
    controller: Annotated[bool, Wire(6)] = False


class Meta(Fields):
    name: Annotated[str, Wire(1, Part.IDENTITY)] = ""
    generate_name: str = ""
    namespace: Annotated[str, Wire(3, Part.IDENTITY)] = ""
    uid: Annotated[str, Wire(5, Part.HISTORY)] = ""
    creation_timestamp: Annotated[str | None, Wire(8, Part.HISTORY, is_time=True)] = None
    deletion_timestamp: Annotated[str | None, Wire(9, Part.IDENTITY, is_time=True)] = None
    labels: Annotated[Labels, Wire(11, Part.LABELS)] = {}
    annotations: Annotated[Labels, Wire(12, Part.HISTORY)] = {}
    owner_references: Annotated[tuple[Owner, ...], Wire(13, Part.IDENTITY)] = ()

    @property
    def controller(self) -> Owner | None:
        for owner in self.owner_references:
            if owner.controller:
                return owner
        return None


class Object(Fields):
    """A top-level object. Its class name is its kind."""

    API: ClassVar[str] = "v1"
    PLURAL: ClassVar[str] = ""
    NAMESPACED: ClassVar[bool] = True

    metadata: Annotated[Meta, Wire(1, Part.IDENTITY)] = Meta()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def labels(self) -> Labels:
        return self.metadata.labels

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class Requirement(Fields):
    key: Annotated[str, Wire(1)] = ""
    operator: Annotated[str, Wire(2)] = ""
    values: Annotated[tuple[str, ...], Wire(3)] = ()


class LabelSelector(Fields):
    match_labels: Annotated[Labels, Wire(1)] = {}
    match_expressions: Annotated[tuple[Requirement, ...], Wire(2)] = ()


class NodeSelectorTerm(Fields):
    match_expressions: Annotated[tuple[Requirement, ...], Wire(1)] = ()
    match_fields: Annotated[tuple[Requirement, ...], Wire(2)] = ()


class NodeSelector(Fields):
    node_selector_terms: Annotated[tuple[NodeSelectorTerm, ...], Wire(1)] = ()


class Resources(Fields):
    limits: Annotated[Quantities, Wire(1)] = {}
    requests: Annotated[Quantities, Wire(2)] = {}


class Condition(Fields):
    type: Annotated[str, Wire(1)] = ""
    status: Annotated[str, Wire(2, Part.HISTORY)] = ""
    last_transition_time: Annotated[str | None, Wire(4, Part.HISTORY, is_time=True)] = None
    reason: Annotated[str, Wire(5)] = ""
    message: Annotated[str, Wire(6, Part.HISTORY)] = ""


def condition(conditions: tuple[Condition, ...], name: str) -> Condition | None:
    for found in conditions:
        if found.type == name:
            return found
    return None
