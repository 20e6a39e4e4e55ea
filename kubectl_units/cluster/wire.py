"""Protobuf to objects, with schemas derived from the `Wire` marks on the object types.

Two passes keep this fast. The first parses a batch in C, drops every field that we did not ask for,
and writes each item back. Replicas are then the same bytes, so the second pass, which builds Python
objects, runs once for each distinct piece at every level.
"""

import time
from annotationlib import get_annotations
from collections.abc import Callable
from functools import cache
from operator import methodcaller
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError
from msgspec.structs import replace

from kubectl_units.cluster.stream import MAGIC, BrokenStream
from kubectl_units.objects.meta import Part, Resources, Wire
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod

_F = descriptor_pb2.FieldDescriptorProto
# Go does not check that strings are UTF-8, and protobuf would refuse a whole list for one that is not.
_SCALARS = {str: _F.TYPE_BYTES, int: _F.TYPE_INT64, bool: _F.TYPE_BOOL}
_text = methodcaller("decode", "utf-8", "replace")
# Bounds memory on clusters where no two pods are alike.
_CACHE_BYTES = 4 << 20
_ENTRY_OVERHEAD = 200


class _Field(NamedTuple):
    name: str
    number: int
    type: type | _Layout
    repeated: bool = False
    is_map: bool = False
    inlined: bool = False


class _Layout(NamedTuple):
    name: str
    fields: tuple[_Field, ...]
    build: Callable[..., Any]
    # Holds nothing that differs between replicas, so the first pass need not look inside.
    opaque: bool = False


def _timestamp(seconds: int = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _entry(key: str = "", value: str = "") -> tuple[str, str]:
    return key, value


_TIME = _Layout("Time", (_Field("seconds", 1, int),), _timestamp)
_QUANTITY = _Layout("Quantity", (_Field("string", 1, str),), lambda string="0": string)
_LABEL = _Layout("Label", (_Field("key", 1, str), _Field("value", 2, str)), _entry, opaque=True)
_RESOURCE = _Layout("Resource", (_Field("key", 1, str), _Field("value", 2, _QUANTITY)), _entry, opaque=True)


def _field(name: str, hint: Any, wire: Wire, parts: Part) -> _Field:
    origin, arguments = get_origin(hint), get_args(hint)
    if wire.is_time:
        return _Field(name, wire.number, _TIME)
    if origin is dict:
        return _Field(name, wire.number, _LABEL if arguments[1] is str else _RESOURCE, True, is_map=True)
    inner = next((argument for argument in arguments if argument is not NoneType), hint)
    return _Field(name, wire.number, inner if inner in _SCALARS else _layout(inner, parts), origin is tuple)


@cache
def _layout(struct: Any, parts: Part) -> _Layout:
    groups: dict[int, list[_Field]] = {0: []}
    for base in struct.__mro__:
        for name, hint in get_annotations(base).items():
            if hasattr(hint, "__metadata__"):
                inner, wire = get_args(hint)
                if wire.part in parts:
                    groups.setdefault(wire.inside, []).append(_field(name, inner, wire, parts))
    fields = groups.pop(0)
    for number, members in groups.items():
        holder = _Layout(f"{struct.__name__}{number}", tuple(members), dict)
        fields.append(_Field(f"inlined{number}", number, holder, inlined=True))
    return _Layout(struct.__name__, tuple(fields), struct, opaque=struct is Resources)


def _message_classes(root: _Layout, *, nested: bool) -> Callable[[_Layout], Any]:
    """Message classes for a layout and all below it. Unless `nested`, sub-messages stay as bytes."""
    # proto3 drops empty scalars when writing. proto2 tells an empty sub-message from an absent one.
    file = descriptor_pb2.FileDescriptorProto(name="units.proto", syntax="proto3" if nested else "proto2")
    pending, seen = [root], {root.name}
    while pending:
        layout = pending.pop()
        message = file.message_type.add(name=layout.name)
        for field in layout.fields:
            label = _F.LABEL_REPEATED if field.repeated else _F.LABEL_OPTIONAL
            entry = message.field.add(name=field.name, number=field.number, label=label, type=_F.TYPE_BYTES)
            if not isinstance(field.type, _Layout):
                entry.type = _SCALARS[field.type]
                continue
            if nested and not field.type.opaque:
                entry.type, entry.type_name = _F.TYPE_MESSAGE, field.type.name
            if field.type.name not in seen:
                seen.add(field.type.name)
                pending.append(field.type)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return lambda layout: message_factory.GetMessageClass(pool.FindMessageTypeByName(layout.name))


def _many(one: Callable[[Any], Any], collect: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda items: collect(map(one, items[:]))


class _Built(dict[bytes, Any]):
    """The objects of one layout, by their bytes, built on first sight."""

    def __init__(self, layout: _Layout, classes: Callable[[_Layout], Any], known: dict[str, _Built]) -> None:
        known[layout.name] = self
        message = classes(layout)
        self._parse, self._build = message.FromString, layout.build
        self._held = 0
        self._plan: dict[object, tuple[str, Callable[[Any], Any] | None]] = {}
        for field in layout.fields:
            convert: Callable[[Any], Any] | None = _text if field.type is str else None
            if isinstance(field.type, _Layout):
                child = known[field.type.name] if field.type.name in known else _Built(field.type, classes, known)
                convert = child.__getitem__
            if field.repeated:
                convert = _many(convert or int, dict if field.is_map else tuple)
            descriptor = message.DESCRIPTOR.fields_by_number[field.number]
            self._plan[descriptor] = ("" if field.inlined else field.name, convert)

    def __missing__(self, raw: bytes) -> Any:
        values, plan = {}, self._plan
        for descriptor, value in _parsed(self._parse, raw).ListFields():
            name, convert = plan[descriptor]
            if convert is not None:
                value = convert(value)
            if name:
                values[name] = value
            else:
                values.update(value)
        self._held += len(raw) + _ENTRY_OVERHEAD
        if self._held > _CACHE_BYTES:
            self._held = 0
            self.clear()
        built = self[raw] = self._build(**values)
        return built


@cache
def _schemas(kind: type, parts: Part) -> tuple[Any, _Built]:
    layout = _layout(kind, parts)
    batch = _Layout("Batch", (_Field("items", 2, layout, repeated=True),), dict)
    return _message_classes(batch, nested=True)(batch), _Built(layout, _message_classes(layout, nested=False), {})


def _parsed(parse: Callable[[bytes], Any], data: bytes) -> Any:
    try:
        return parse(data)
    except DecodeError:
        raise BrokenStream("the list is not valid protobuf") from None


def _sifted(batch_class: Any, data: bytes) -> Any:
    batch = _parsed(batch_class.FromString, data)
    batch.DiscardUnknownFields()
    return batch.items


def decode_nodes(data: bytes) -> list[Node]:
    batch_class, built = _schemas(Node, Part.SIZE | Part.IDENTITY | Part.LABELS | Part.HISTORY)
    return [built[item.SerializeToString()] for item in _sifted(batch_class, data)]


def decode_pods(data: bytes, parts: Part) -> list[Pod]:
    batch_class, built = _schemas(Pod, parts | Part.SIZE)
    named, name, pods = Part.IDENTITY in parts, "", []
    for item in _sifted(batch_class, data):
        # Name and node are what tells replicas apart, so they are lifted out before the lookup.
        spec = item.spec
        node, spec.node_name = _text(spec.node_name), b""
        if named:
            metadata = item.metadata
            name, metadata.name = _text(metadata.name), b""
        shape = built[item.SerializeToString()]
        own = replace(shape.metadata, name=name) if named else shape.metadata
        pods.append(Pod(own, replace(shape.spec, node_name=node), shape.status, shape.memo))
    return pods


def status_message(body: bytes) -> str:
    """The message of the Status object that comes with an error."""
    status = _Layout("Status", (_Field("message", 3, str),), lambda message="": message)
    envelope = _Layout("Envelope", (_Field("raw", 2, status),), lambda raw="": raw)
    try:
        return str(_Built(envelope, _message_classes(envelope, nested=False), {})[body[len(MAGIC) :]])
    except BrokenStream:
        return ""
