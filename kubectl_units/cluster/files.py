"""Reading Kubernetes objects from JSON and YAML files."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from kubectl_units.cluster import yaml_reader
from kubectl_units.errors import BadFile, UnitsError
from kubectl_units.objects.meta import Fields, Object

MAX_FILE_BYTES = 4 << 30

_JSON_OBJECT = re.compile(r'\s*\{\s*"')
# kubectl sorts keys, so these two come first, and finding them there saves one pass over the object.
_TYPE_FIRST = re.compile(rb'\{\s*"apiVersion":\s*"([\w./-]+)",\s*"kind":\s*"(\w+)"')
_SPACE = re.compile(r"(?:\s|---)*")


class Document(NamedTuple):
    object: Object
    file: str = ""
    tree: Any = None  # for `yaml_reader.line_of`


class _Envelope(Fields):
    kind: str = ""
    api_version: str = ""
    items: list[msgspec.Raw] | None = None


def label(path: str) -> str:
    return "standard input" if path == "-" else os.fsencode(path).decode(errors="replace")


def read_text(path: str) -> str:
    """The file's text, whether it was saved as UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            too_big = os.fstat(file.fileno()).st_size > MAX_FILE_BYTES
            data = b"" if too_big else _read_bounded(file)
        if too_big or len(data) > MAX_FILE_BYTES:
            raise BadFile(label(path), f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise BadFile(label(path), f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadFile(label(path), "not UTF-8 or UTF-16 text") from None


def _read_bounded(file: Any) -> bytes:
    """A pipe has no size to check first, and one huge read would reserve the whole limit."""
    step = max(os.fstat(file.fileno()).st_size, 16 << 20)
    chunks: list[bytes] = []
    while len(chunks) * step <= MAX_FILE_BYTES and (chunk := file.read(step)):
        chunks.append(chunk)
    return b"".join(chunks)


def yaml_documents(text: str, file: str, *, located: bool = False) -> Iterator[Any]:
    try:
        yield from yaml_reader.documents(text, located=located)
    except yaml_reader.YamlError as error:
        raise BadFile(file, str(error), error.line) from None


def convert[T](tree: Any, kind: type[T], file: str) -> T:
    """Plain data to a typed object. The error gives the place and the expected type, never the value."""
    try:
        return msgspec.convert(tree, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        steps = re.findall(r"\.([\w/-]+)|\[(\d+)\]", place)
        path = tuple(name or int(index) for name, index in steps)
        line = yaml_reader.line_of(tree, path) if isinstance(tree, yaml_reader.Located) else None
        field = place.strip(".`") or "the document"
        raise BadFile(file, f"{field} of a {kind.__name__}: {problem.replace('`', '')}", line) from None


def _without_nulls(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if value is not None}


def _json_documents(text: str, file: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(object_pairs_hook=_without_nulls, parse_float=str, parse_int=str), 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            tree, position = decoder.raw_decode(text, space.end())
            msgspec.json.encode(tree)  # `json` alone lets half a surrogate pair through, which no output can hold
            yield tree
    except UnicodeEncodeError:
        raise BadFile(file, "not valid JSON: a \\u escape is half of a surrogate pair") from None
    except json.JSONDecodeError as error:
        raise BadFile(file, f"not valid JSON: {error.msg}", error.lineno) from None


class Reader:
    """Finds objects of the given kinds in text, inside Lists too, and skips every other kind."""

    def __init__(self, kinds: Iterable[type[Object]]) -> None:
        self._kinds = {kind.__name__: kind for kind in kinds}
        self.recognised = False  # whether anything at all had a `kind`

    def _kind(self, name: object, api: object) -> type[Object] | None:
        """A custom resource may borrow a built-in's name, so the API group has to agree too."""
        self.recognised = self.recognised or bool(name)
        kind = self._kinds.get(name) if isinstance(name, str) else None
        group = api.rpartition("/")[0] if isinstance(api, str) else None
        if kind and (not api or group in (kind.API.rpartition("/")[0], "extensions")):
            return kind
        return None

    def _from_tree(self, tree: Any, file: str, implied: str = "") -> Iterator[Document]:
        if isinstance(tree, list):
            tree = {"items": tree}
        if not isinstance(tree, dict):
            return
        name = tree.get("kind", implied)
        if kind := self._kind(name, tree.get("apiVersion")):
            yield Document(convert(tree, kind, file), file, tree)
        elif isinstance(items := tree.get("items"), list):
            for item in items:
                yield from self._from_tree(item, file, str(name).removesuffix("List"))

    def _from_json(self, raw: str | msgspec.Raw, implied: str = "") -> Iterator[Object]:
        envelope = msgspec.json.decode(raw, type=_Envelope)
        if kind := self._kind(envelope.kind or implied, envelope.api_version):
            yield msgspec.json.decode(raw, type=kind)
        for item in envelope.items or ():
            if (first := _TYPE_FIRST.match(item)) and (kind := self._kind(first[2].decode(), first[1].decode())):
                yield msgspec.json.decode(item, type=kind)
            else:
                yield from self._from_json(item, envelope.kind.removesuffix("List"))

    def documents(self, path: str) -> Iterator[Document | BadFile]:
        """Objects with their places in the file, and its faults. JSON is read as the YAML that it also is."""
        file = label(path)
        try:
            for tree in yaml_documents(read_text(path), file, located=True):
                try:
                    yield from self._from_tree(tree, file)
                except BadFile as error:
                    yield error
        except BadFile as error:
            yield error

    def objects(self, text: str, file: str) -> list[Object]:
        try:
            if not _JSON_OBJECT.match(text):
                trees = yaml_documents(text, file)
            else:
                try:
                    return list(self._from_json(text))
                except msgspec.MsgspecError:
                    # Not as kubectl writes it (nulls, several documents), or broken: this pass finds the line.
                    trees = _json_documents(text, file)
            return [found.object for tree in trees for found in self._from_tree(tree, file)]
        except RecursionError:
            raise BadFile(file, f"nesting is deeper than the limit of {yaml_reader.MAX_DEPTH}") from None


def expand(paths: Iterable[str]) -> list[str]:
    """Replace each folder by the YAML and JSON files below it."""
    found = []
    for path in paths:
        if not os.path.isdir(path):
            found.append(path)
            continue
        before = len(found)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            suffixes = (".yaml", ".yml", ".json")
            found += [os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(suffixes)]
        if len(found) == before:
            raise UnitsError(f"{path} holds no .yaml, .yml or .json files")
    return found
