"""Saved clusters as people have them, and files past the limits."""

import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kubectl_units.cluster import files, saved, yaml_reader
from kubectl_units.errors import UnitsError
from tests.support import build

OBJECTS = [
    build.node(),
    build.pod("a", {"cpu": "0.1", "memory": "129e6"}, node="n"),
    build.pod("b", node="n", namespace="b"),
]
JSON, YAML = (
    json.dumps({"kind": "List", "items": OBJECTS}, indent=4),
    yaml.safe_dump({"kind": "List", "items": OBJECTS}),
)
TYPED = """\
# saved before the upgrade
---
kind: Node
metadata: {name: n, labels: {generation: 5}, creationTimestamp: null}
status:
  capacity: &size {cpu: 4, memory: 8Gi, pods: 110}
  allocatable: {<<: *size}
---
---
{apiVersion: v1, kind: ConfigMap, data: {a: b}}
---
kind: Pod
metadata: {name: a}
spec: {nodeName: n, containers: [{name: app, resources: {requests: {cpu: 0.1, memory: 129e6}, limits: ~}}]}
---
kind: Pod
metadata: {name: b, namespace: b}
spec: {nodeName: n, containers: [{name: app, resources: }]}
"""
FORMS = {
    "YAML list": YAML,
    "YAML documents": yaml.safe_dump_all(OBJECTS),
    "typed by hand": TYPED,
    "CRLF": TYPED.replace("\n", "\r\n"),
    "BOM": b"\xef\xbb\xbf" + JSON.encode(),
    "PowerShell JSON": JSON.replace("\n", "\r\n").encode("utf-16"),
    "PowerShell YAML": YAML.replace("\n", "\r\n").encode("utf-16"),
    "JSON documents": "\n".join(map(json.dumps, OBJECTS)),
    "JSON array": json.dumps(OBJECTS),
    "JSON numbers and nulls": JSON.replace('"0.1"', "0.1").replace('"129e6"', "129e6").replace("{}", "null"),
    "raw API lists": json.dumps({"kind": "NodeList", "items": [{**OBJECTS[0], "kind": None}]})
    + json.dumps(OBJECTS[1])
    + json.dumps(OBJECTS[2]),
    "saved twice": JSON + JSON,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(units, write, form):
    result = units("nodes -o json --from", write(FORMS[form]))
    assert result.json["nodes"][0]["requested"] == {"cpu": 100, "memory": 129_000_000, "pods": 2}
    assert result == units("nodes -o json --from", write(JSON))


def test_several_files_and_standard_input(units, write):
    command = [sys.executable, "-m", "kubectl_units", "nodes", "-ojson", "--from", "-", "--from", write(OBJECTS[1:])]
    done = subprocess.run(command, input=json.dumps(OBJECTS[0]), capture_output=True, text=True)
    assert done.stdout == units("nodes -o json --from", write(JSON)).out


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no Kubernetes objects"),
        ("NAME   STATUS\nn      Ready\n", "holds no Kubernetes objects"),
        (JSON[:900], "not valid JSON"),
        (YAML + yaml.safe_dump({"kind": "List", "items": OBJECTS[:1]}), 'is a "---" missing?'),
        ("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n", ":3: a key is not plain text"),
        ("kind: Pod\n\tmetadata: {}\n", ":2: not valid YAML"),
        ("kind: Pod\nspec: {containers: 3}\n", "spec.containers of a Pod: Expected array"),
        (JSON.replace("129e6", "1GB"), '"1GB" is not a Kubernetes quantity'),
        (JSON.replace("129e6", "1e999999999"), "past the limit of 1000"),
        (b"\x1f\x8b\x08\xff\xfe\xfd", "not UTF-8 or UTF-16 text"),
        ('{"kind": "Pod", "metadata": {"name": "\\ud800"}}', "half of a surrogate pair"),
        (BOMB, "aliases expand past the limit"),
        ("kind:\xa0Pod\nspec: {}\n", "holds no-break spaces"),
        ("a: &a [*a]", "no earlier anchor"),
        ("[" * 100_000, "nesting"),
        ("[" * 201 + "]" * 201, "nesting is deeper than the limit of 200"),
        ('{"a":' * 100_000, "nesting is deeper than the limit"),
    ],
    ids=range(17),
)
def test_a_bad_file_is_one_line_that_names_it(units, write, content, cause):
    error = units("nodes --from", write(content, "cluster.txt")).error
    assert "cluster.txt" in error
    assert cause in error


def test_a_missing_or_oversized_file(units, tmp_path):
    assert "No such file" in units("nodes --from", tmp_path / "absent").error
    with open(tmp_path / "huge", "wb") as sparse:
        sparse.truncate(files.MAX_FILE_BYTES + 1)
    assert "larger than the limit of 4 GiB" in units("nodes --from", tmp_path / "huge").error


_TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=8)
_TREES = st.recursive(
    _TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(_TEXT.filter(lambda key: key != "<<"), inner, max_size=3)
    ),
)


@given(_TREES)
def test_the_yaml_reader_reads_what_pyyaml_writes(tree):
    assert list(yaml_reader.documents(yaml.safe_dump([tree], default_style='"'))) == [[tree]]


@given(
    st.sampled_from([JSON, YAML, TYPED]),
    st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 9), _TEXT | st.sampled_from('{}[]:,&*"\n-')), max_size=4),
)
def test_a_damaged_file_is_read_or_refused_cleanly(text, edits):
    for position, length, insert in edits:
        position %= len(text)
        text = text[:position] + insert + text[position + length :]
    try:
        found = files.Reader(saved.KINDS).objects(text, "file")
    except UnitsError as error:
        found = error
    assert str(found).startswith("file") if isinstance(found, UnitsError) else len(found) <= len(OBJECTS)


def _paths(tree, path=()):
    children = tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from _paths(child, (*path, key))


with open(saved.DEMO) as _demo:
    DEMO = json.dumps(yaml.safe_load(_demo))
_ODD = st.sampled_from(
    [None, "", "0", "-1", "1e900", "9Ei", "1m", "x/y", 0, -5, 1.5, True, [], {}, "\x1b[2J", "Always", "DaemonSet"]
)
_COMMANDS = (
    "nodes",
    "nodes pool-b-1",
    "nodes --group-by zone -owide --usage",
    "pods --containers --usage",
    "pods report-7d9",
)
_COMMANDS += (
    "why",
    "why deploy/web",
    "fit deploy/web --without pool-a-1",
    "fit --memory 1Gi",
    "lint",
    "cgroups search-0",
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.sampled_from(list(_paths(json.loads(DEMO)))), _ODD), min_size=1, max_size=12),
    st.sampled_from(_COMMANDS),
)
@example(changes=[(("items", 1, "status", "allocatable", "memory"), "1e900")], command="nodes")
def test_odd_values_anywhere_never_end_in_a_traceback(units, write, changes, command):
    tree = json.loads(DEMO)
    for path, value in sorted(changes, key=lambda change: -len(change[0])):
        parent = tree
        for step in path[:-1]:
            parent = parent[step]
        if value is None or type(value) is type(parent[path[-1]]) or len(changes) == 1:
            parent[path[-1]] = value
    result = units(command, "--from", write(json.dumps(tree), "odd.json"))
    assert result.out or result.error
    assert "\x1b" not in result.out + result.err
