"""The answer to `why` for one pod."""

from typing import Any

from msgspec import Struct

from kubectl_units.objects.pod import Pod
from kubectl_units.scheduling.filters import Blocker

BLOCKED = ("rejected", "evicted", "not-created", "gated", "needs-room", "too-big", "barred")


class Fix(Struct):
    kind: str
    text: str
    change: dict[str, Any]


class Explanation(Struct):
    pod: Pod
    verdict: str
    summary: str  # continues a sentence that begins with the pod's name
    notes: list[str] = []
    blockers: dict[str, list[Blocker]] = {}  # for every node, the closest first
    fixes: list[Fix] = []
    unchecked: list[str] = []
