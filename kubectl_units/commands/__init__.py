"""One module a subcommand, each with `EXAMPLES`, `configure(parser)` and `run(session)`."""

import importlib
from collections.abc import Sequence
from typing import Any

from kubectl_units.errors import UnitsError, did_you_mean
lazy from kubectl_units.commands.flags import Parser

SUMMARIES = {
    "why": "Why is a pod not scheduled, and what small change fixes it?",
    "nodes": "What does each node hold back, is that right, and what is left?",
    "pods": "What does each pod really reserve, and what is its QoS class?",
    "fit": "How many more replicas fit, where, and what runs out first?",
    "plan": "What would a node of this size offer on this provider?",
    "lint": "Which quantities, limits and JVM heaps are mistakes?",
    "cgroups": "What does the kernel enforce for a pod?",
    "suggest": "What memory request does two weeks of real use justify?",
    "convert": "What is this quantity in every unit?",
    "completion": "Print the script that gives kubectl completion for this plugin.",
}
_ALIASES = {"no": "nodes", "node": "nodes", "po": "pods", "pod": "pods", "cgroup": "cgroups"}

OVERVIEW = "\n".join(
    [
        "usage: kubectl units COMMAND [flags]",
        "",
        "Shows where node capacity went, and why a pod is Pending. It only reads.",
        "",
        "commands:",
        *(f"  {name:<11}{summary}" for name, summary in SUMMARIES.items()),
        "",
        "`kubectl units COMMAND --help` lists a command's flags.",
        "",
        "examples:",
        "  kubectl units why -n prod",
        "  kubectl units nodes --demo",
        "  kubectl units fit --cpu 500m --memory 1536Mi",
    ]
)


def load(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name}")


def parser_for(name: str) -> Parser:
    command = load(name)
    parser = Parser(name, SUMMARIES[name], command.EXAMPLES)
    command.configure(parser)
    return parser


def split(argv: Sequence[str]) -> tuple[str | None, list[str]]:
    """The command's name and its arguments. As with kubectl, flags may come before the name."""
    words = list(argv)
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    if words == ["version"]:
        return None, ["--version"]
    stray = None
    for position, word in enumerate(words):
        name = _ALIASES.get(word, word)
        if name in SUMMARIES and (not position or _stands_alone(name, words[position - 1])):
            return name, words[:position] + words[position + 1 :]
        if not word.startswith("-") and (not position or _stands_alone("nodes", words[position - 1])):
            stray = word
            break
    if stray is None and (not words or {"-h", "--help", "--version"} & set(words)):
        return None, words
    problem = f'unknown command "{stray}"{did_you_mean(stray, SUMMARIES)}' if stray else "no command given"
    raise UnitsError(f"{problem}; see `kubectl units --help`")


def _stands_alone(name: str, previous: str) -> bool:
    """Whether the word after `previous` is not that flag's value, as "pods" is in `-n pods`."""
    action = parser_for(name).known.get(previous)
    return action is None or action.nargs == 0
