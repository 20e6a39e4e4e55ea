"""Spellings, formats, help, completion, and text that has to stay text."""

import ast
import csv
import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kubectl_units import __version__, commands
from kubectl_units.output import formats
from kubectl_units.output.report import Report
from tests.support import build
from tests.support.manual import on_terminal
from tests.support.programs import ROOT

EVERY = ["nodes --demo", "nodes pool-b-1 --demo", "pods --demo", "pods cache-0 --demo", "why --demo", "lint --demo"]
EVERY += ["fit deploy/web --demo", "cgroups cache-0 --demo", "convert 1Gi", "plan --provider aks --cpu 4 --memory 16Gi"]


def rendered(value, form):
    return "".join(formats.render(Report(lambda: {"value": value}, list, list), form, [], None, headers=True))


@pytest.mark.parametrize("command", EVERY)
def test_every_format(units, command):
    results = {form: units(f"{command} -o {form}") for form in ("table", "wide", "json", "yaml", "csv", "markdown")}
    assert len({result.status for result in results.values()}) == 1
    data = [json.loads(results["json"].out), yaml.safe_load(results["yaml"].out)]
    for entry in (pod for one in data for pod in one.get("pods", []) if pod.get("scheduler")):
        del entry["scheduler"]["ageSeconds"]
    assert data[0] == data[1]
    header, *rows = csv.reader(results["csv"].out.splitlines())
    assert {len(row) for row in rows} == {len(header)}
    assert len(units(f"{command} --no-headers").out.splitlines()) == len(rows)
    assert results["markdown"].first.replace("\\", "") == results["table"].first


_TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=6) | st.sampled_from(
    ["no", "1e3", "~", "2027-01-01", "a: b"]
)


@given(
    st.recursive(
        _TEXT | st.integers() | st.booleans() | st.none(),
        lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner),
        max_leaves=8,
    )
)
def test_our_yaml_reads_back(value):
    assert yaml.safe_load(rendered(value, "yaml")) == {"value": value, "warnings": []}


@pytest.mark.parametrize("item", [7, [], [[1], 2], {"nodes": [{"name": "]"}]}])
def test_a_list_of_any_length_is_written_whole(item):
    for length in range(35):
        whole = {"value": [item] * length, "warnings": []}
        assert rendered(whole["value"], "json") == json.dumps(whole, indent=2) + "\n"
        assert yaml.safe_load(rendered(whole["value"], "yaml")) == whole


@pytest.mark.parametrize("words", ["no --demo -o=json", "--demo -ojson node", "-n pods --output json nodes --demo"])
def test_kubectls_spellings(units, words):
    assert units(words) == units("nodes --demo -o json")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("ndoes", 'did you mean "nodes"'),
        ("nodes --sortby free", 'did you mean "--sort-by"'),
        ("nodes -o jsno", 'did you mean "json"'),
        ("nodes --demo -l a==b=c", "not a label selector"),
        ("why deplyo/web --demo", 'did you mean "deploy"'),
        ("why deploy/wbe --demo", 'did you mean "web"'),
        ("fit --demo", "say what to fit"),
        ("--demo", "no command given"),
        ("nodes", "no kubeconfig at"),
        ("nodes --kubeconfig absent", "No such file"),
    ],
)
def test_a_mistake_is_one_line(units, words, cause):
    assert cause in units(words).error


@pytest.mark.parametrize("name", commands.SUMMARIES)
def test_help_reads_as_kubectl_and_ends_with_examples_that_work(units, name):
    text = units(f"{name} --help").out
    assert text.startswith(f"usage: kubectl units {name}")
    examples = text.partition("examples:\n")[2].splitlines()
    assert examples
    for line in examples:
        if "--demo" in line:
            assert units(line.removeprefix("  kubectl units ")).status in (0, 1)


def test_version(units):
    assert units("--version").out == f"kubectl units {__version__}\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["n"], ["nodes", ":4"]),
        (["nodes", "--so"], ["--sort-by", ":4"]),
        (["nodes", "-o", "y"], ["yaml", ":4"]),
        (["nodes", "--output=y"], ["yaml", ":4"]),
        (["nodes", "--from", ""], [":0"]),
        (["nodes", "--demo", "pool"], ["pool-a-1", "pool-b-1", ":4"]),
        (["why", "--demo", "-n", "data", ""], ["etl-w4p2d", "notebook-0", ":4"]),
        (["why", "--demo", "deploy/"], ["deploy/web", ":4"]),
        (["pods", ""], [":4"]),
    ],
)
def test_completion(units, words, expected):
    assert units("__complete", *words)[1:] == ("\n".join(expected) + "\n", "")


def test_cluster_text_stays_text(saved):
    hostile = "=cmd|' /c calc'!A1 \x1b[2J\x9b\u202e <img src=x> [a](b)\nnext"
    said = {"conditions": [{"type": "PodScheduled", "message": hostile}]}
    objects = [build.node(hostile, labels={"k": hostile}), build.pod(hostile, {"cpu": 99}, status=said)]
    for command in ("nodes -L k", "pods", "why", "cgroups"):
        outputs = {
            form: saved(f"{command} -o {form}", *objects).out for form in ("wide", "json", "yaml", "csv", "markdown")
        }
        assert all(line.isprintable() for text in outputs.values() for line in text.split("\n"))
        assert not any(cell.startswith("=") for row in csv.reader(outputs["csv"].splitlines()) for cell in row)
        assert "cmd\\|" in outputs["markdown"]
        assert " <img" not in outputs["markdown"]
    assert saved("pods -o json", *objects).json["pods"][0]["name"] == hostile


def test_colour_and_wrapping_are_for_terminals_only():
    assert "\x1b[1;31m2.66 DRIFT" in on_terminal("nodes --demo", COLUMNS="120")
    for words in ("--help", "nodes --demo --usage", "why --demo", "pods -n prod --demo"):
        narrow = on_terminal(words, COLUMNS="80", NO_COLOR="1")
        assert "\x1b" not in narrow
        assert max(map(len, narrow.splitlines())) <= 80


@pytest.mark.parametrize("words", ["--help", "convert 1Gi", "plan --provider gke --cpu 2 --memory 8Gi", "nodes --demo"])
def test_commands_without_a_cluster_never_import_the_client(words):
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "kubectl_units", *words.split()], capture_output=True, text=True
    )
    assert "kubectl_units.cli" in done.stderr
    assert not {"kubernetes", "urllib3"} & {line.split()[-1].partition(".")[0] for line in done.stderr.splitlines()}


def test_imports_run_one_way():
    base = {"errors", "quantity", "objects"}
    computing = base | {"reservations", "accounting", "containers", "scheduling"}
    allowed = {
        "quantity": set(),
        "objects": base,
        "reservations": base,
        "accounting": base | {"reservations"},
        "containers": base | {"accounting"},
        "scheduling": computing,
        "cluster": base | {"__version__", "kubernetes"},
        "output": {"tabulate"},
        "views": computing | {"output"},
    }
    for path in (ROOT / "kubectl_units").rglob("*.py"):
        package = path.relative_to(ROOT / "kubectl_units").parts[0].removesuffix(".py")
        for statement in ast.walk(ast.parse(path.read_text())):
            if isinstance(statement, ast.ImportFrom) and package in allowed:
                for name in statement.names:
                    top, second, *_ = f"{statement.module}.{name.name}".split(".")
                    used = second if top == "kubectl_units" else top if top in ("kubernetes", "tabulate") else package
                    assert used in allowed[package] | {package}, f"{path} imports {used}"


def test_bytes_that_are_not_utf8(units, write, tmp_path):
    assert units("nodes --demo -o json -L", "caf\udce9").error == "error: argument 6 is not UTF-8 text"
    write([build.pod()], "caf\udce9.json")
    assert units("lint -o json -f", tmp_path).json["findings"][0]["file"].endswith("caf\ufffd.json")
