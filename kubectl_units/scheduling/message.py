"""The scheduler's own last word on a pod, and whether it agrees with ours."""

import re
from collections import Counter

from kubectl_units.scheduling.finding import Explanation

# A fragment of each reason that the scheduler gives, across versions.
_REASONS = (
    ("were unschedulable", "NodeUnschedulable"),
    ("requested node name", "NodeName"),
    ("untolerated taint", "TaintToleration"),
    (
        "volume node affinity|PersistentVolume's|persistent volumes to bind|free storage|non-existent pv",
        "VolumeBinding",
    ),
    ("node affinity", "NodeAffinity"),
    ("free ports", "NodePorts"),
    ("Too many pods|Insufficient ", "NodeResourcesFit"),
    ("available disk|ReadWriteOncePod", "VolumeRestrictions"),
    ("max volume count", "NodeVolumeLimits"),
    ("volume zone", "VolumeZone"),
    ("topology spread", "PodTopologySpread"),
    ("affinity rules", "InterPodAffinity"),
)


def _counts(message: str) -> Counter[str]:
    body = message.partition("nodes are available: ")[2].partition(" preemption: ")[0]
    counts: Counter[str] = Counter()
    for count, reason in re.findall(r"(?:^|, )([0-9]{1,9}) (.*?)(?=, [0-9]+ |$)", body):
        if rule := next((rule for fragment, rule in _REASONS if re.search(fragment, reason)), None):
            counts[rule] += int(count)
    return counts


def disagreement(message: str, explanation: Explanation) -> str:
    if "nodes are available" not in message or explanation.unchecked or not explanation.blockers:
        return ""
    if explanation.verdict == "fits":
        return "That disagrees with current data, by which the pod fits; the scheduler retries within five minutes."
    ours = Counter(
        blocker.rule
        for found in explanation.blockers.values()
        for blocker in found
        if blocker.rule == found[0].rule and not blocker.detail.startswith("the pod is pinned")
    )
    theirs = _counts(message)
    if not theirs or theirs == ours:
        return ""
    now = ", ".join(f"{count} {rule}" for rule, count in sorted(ours.items()))
    return f"That disagrees with current data, which gives {now}: the cluster has probably changed since."
