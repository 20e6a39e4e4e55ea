"""YAML to plain data, built straight from libyaml's events.

PyYAML's own loader is several times slower, sets no limits, and turns `1e3` or `0.10` into numbers.
Here every scalar stays the text that was typed, and null values are dropped, as Go's decoders do.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

MAX_DEPTH = 200
MAX_ALIASED_VALUES = 5_000_000

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_GROUPED_DIGITS = re.compile(r"[0-9]+(_[0-9]+)+")
_NO_KEY = object()


class YamlError(Exception):
    """Never quotes the source, which may hold a credential."""

    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


class Located(dict[str, Any]):
    """A mapping that remembers the line of each key."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


def line_of(root: Any, path: tuple[str | int, ...]) -> int:
    """The line of the deepest step of `path` that the document has."""
    line: int = getattr(root, "line", 1)
    for step in path:
        try:
            parent, root = root, root[step]
        except LookupError, TypeError:
            break
        line = parent.lines.get(str(step), line) if isinstance(parent, Located) else getattr(root, "line", line)
    return line


def _merge(mapping: dict[str, Any], sources: Any, line: int) -> None:
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise YamlError("a merge key (<<) needs a mapping", line)
        for key, value in source.items():
            mapping.setdefault(key, value)


def _build(events: Iterator[Any], located: bool) -> Iterator[Any]:
    anchors: dict[str, tuple[Any, int]] = {}
    stack: list[tuple[Any, Any, str | None, int]] = []
    current: Any = None
    key: Any = _NO_KEY
    values = aliased = 0
    for event in events:
        kind = type(event)
        values += 1
        if kind is yaml.ScalarEvent:
            value = event.value
            if not event.style:
                if value in _NULLS:
                    value = None
                elif "_" in value and _GROUPED_DIGITS.fullmatch(value):
                    value = value.replace("_", "")
            if event.anchor:
                anchors[event.anchor] = (value, 1)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) >= MAX_DEPTH:
                raise YamlError(f"nesting is deeper than the limit of {MAX_DEPTH}", event.start_mark.line + 1)
            stack.append((current, key, event.anchor, values))
            if kind is yaml.SequenceStartEvent:
                current = []
            elif located:
                current = Located(event.start_mark.line + 1)
            else:
                current = {}
            key = _NO_KEY
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = current
            current, key, anchor, before = stack.pop()
            if kind is yaml.MappingEndEvent and "<<" in value:
                _merge(value, value.pop("<<"), event.start_mark.line)
            if anchor:
                anchors[anchor] = (value, values - before)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise YamlError("an alias refers to no earlier anchor", event.start_mark.line + 1)
            value, weight = anchors[event.anchor]
            values += weight
            aliased += weight
            if aliased > MAX_ALIASED_VALUES:
                problem = f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values"
                raise YamlError(problem, event.start_mark.line + 1)
        else:
            continue

        if key is not _NO_KEY:
            if value is not None and (earlier := current.setdefault(key, value)) is not value:
                if key == "<<":
                    current[key] = [*(earlier if isinstance(earlier, list) else [earlier]), value]
                elif earlier != value:
                    problem = f'the key "{key[:40]}" appears twice with different values; is a "---" missing?'
                    raise YamlError(problem, event.start_mark.line + 1)
            key = _NO_KEY
        elif type(current) is list:
            if value is not None:
                current.append(value)
        elif current is not None:
            if isinstance(value, dict | list):
                problem = "a key is not plain text; is this an unrendered {{ template }}?"
                raise YamlError(problem, event.start_mark.line + 1)
            key = value or ""
            if located:
                current.lines[key] = event.start_mark.line + 1
        elif value is not None:
            yield value


def documents(text: str, *, located: bool = False) -> Iterator[Any]:
    """Each non-empty document. With `located`, mappings are `Located`."""
    try:
        yield from _build(iter(yaml.CBaseLoader(text).get_event, None), located)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        # These come with text pasted from a web page, and look like spaces.
        hint = " (the file holds no-break spaces)" * ("\xa0" in text)
        raise YamlError(f"not valid YAML: {error.problem}{hint}", mark.line + 1 if mark else 1) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise YamlError("not valid YAML: it holds a control character", line) from None
