"""Why a pod is not running: the verdict, every node's blockers, and the fixes that the rules accept."""

from msgspec.structs import replace

from kubectl_units.accounting.requests import size_of
from kubectl_units.objects.pod import Pod, PodStatus
from kubectl_units.quantity import PODS, Units, plural
from kubectl_units.scheduling import growth, moves, remedies, rollout, wording
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.finding import Explanation, Fix
from kubectl_units.scheduling.state import Cluster, Host
from kubectl_units.scheduling.trial import Trial


def settled(pod: Pod) -> Explanation | None:
    """The answer for a pod that the scheduler is done with."""
    status, said = pod.status, f": {pod.status.message.strip().rstrip('.')}" * bool(pod.status.message)
    if not pod.node and not pod.finished:
        return None
    if status.phase == "Failed" and status.reason == "Evicted" and not status.message.startswith("Pod was rejected"):
        return Explanation(pod, "evicted", f"was evicted from {pod.node} by its kubelet{said}")
    rejections = ("OutOf", "NodeAffinity", "NodePorts", "TaintToleration", "UnexpectedAdmissionError")
    if status.phase == "Failed" and (status.reason.startswith(rejections) or "Pod was rejected" in said):
        note = "A rejected pod is never retried; its controller, if it has one, creates another."
        return Explanation(
            pod, "rejected", f"was rejected by the kubelet of {pod.node} ({status.reason}){said}", [note]
        )
    notes = []
    if status.phase == "Pending":
        notes.append(
            "It has a node, so room is not what it waits for: `kubectl describe pod` shows the kubelet's events."
        )
    state = f" ({status.phase})" * bool(status.phase)
    return Explanation(pod, "scheduled", f"is scheduled on {pod.node}{state}" if pod.node else f"is over{state}", notes)


def gated(pod: Pod) -> Explanation | None:
    if not pod.spec.scheduling_gates:
        return None
    gates = ", ".join(gate.name for gate in pod.spec.scheduling_gates)
    return Explanation(
        pod, "gated", f"is held by scheduling gate {gates}: only the controller that set it should lift it"
    )


def _distance(trial: Trial, name: str, found: list[Blocker]) -> tuple[bool, int, float]:
    """Nodes that lack only resources are closest, by the share of the request that is missing."""
    elsewhere = trial.named is not None and name not in trial.named
    missing = sum(
        min(b.short or 0, 99 * trial.needs[b.resource]) / trial.needs[b.resource] for b in found if b.resource
    )
    return elsewhere, sum(not blocker.resource for blocker in found), missing


def _oversize(trial: Trial, host: Host) -> tuple[float, str]:
    """The share of its worst resource that an emptied node still lacks."""
    return max(((need - max(-need, host.when_emptied(r))) / need, r) for r, need in trial.needs.items())


def _fixes(trial: Trial, blockers: wording.Blockers) -> list[Fix]:
    """The least disruptive first. Halving a request, or defying a disruption budget, comes last."""

    def drastic(fix: Fix) -> bool:
        halved = any(value * 2 < trial.needs[name] for name, value in fix.change.get("requests", {}).items())
        return halved or bool(fix.change.get("disruptionBudgets"))

    changes = list(remedies.pod_changes(trial, blockers))
    found = [
        *(fix for fix in changes if fix.kind == "lower-request"),
        moves.move_pods(trial, blockers),
        *(fix for fix in changes if fix.kind != "lower-request"),
        growth.grow_disk(trial, blockers),
        growth.add_node(trial, blockers),
    ]
    return sorted(filter(None, found), key=drastic)


def _judge(trial: Trial, blockers: wording.Blockers, with_usage: bool) -> tuple[str, str, list[str]]:
    hosts = trial.cluster.hosts
    if not hosts:
        return "too-big", "has nowhere to go: the cluster has no nodes", []
    if open_nodes := [name for name, found in blockers.items() if not found]:
        where = open_nodes[0] + f" and {plural(len(open_nodes) - 1, 'other node')}" * (len(open_nodes) > 1)
        if trial.unchecked:
            return (
                "unknown",
                f"cannot be judged: {trial.unchecked[0]}",
                [f"No rule that was checked keeps it off {where}."],
            )
        return "fits", f"fits on {where}", []
    lacking = [hosts[name] for name, found in blockers.items() if wording.lacks_only_resources(found)]
    if host := next((host for host in lacking if _oversize(trial, host)[0] <= 0), None):
        verdict, summary = "needs-room", wording.needs_room(trial, host, blockers)
        short = [blocker.resource or PODS for blocker in blockers[host.name]]
    else:
        host = min(lacking or hosts.values(), key=lambda host: _oversize(trial, host)[0])
        share, resource = _oversize(trial, host)
        if share <= 0:
            return "barred", wording.barred(blockers), []
        verdict, short = "too-big", [resource]
        full = resource == PODS and host.name in blockers and any(b.resource == PODS for b in blockers[host.name])
        summary = wording.needs_room(trial, host, blockers) if full else wording.too_big(trial, host, resource)
    notes = [note for name in short for note in wording.where_room_went(trial, host, name, blockers, with_usage)]
    return verdict, summary, [*notes, *wording.roomy_but_barred(trial, blockers)]


def explain(pod: Pod, cluster: Cluster, *, with_usage: bool = False) -> Explanation:
    """For a pod that has no node yet. Nothing here reads the scheduler's own message."""
    # An incoming pod counts by its spec alone.
    status = PodStatus(pod.status.phase, nominated_node_name=pod.status.nominated_node_name)
    trial = Trial(Pod(pod.metadata, pod.spec, status), cluster)
    found = {name: trial.blockers(host) for name, host in cluster.hosts.items()}
    blockers = dict(sorted(found.items(), key=lambda item: _distance(trial, *item)))
    verdict, summary, notes = _judge(trial, blockers, with_usage)
    result = Explanation(pod, verdict, summary, notes, blockers, unchecked=trial.unchecked)
    # A fix is a promise that the pod will run, which a rule that was not checked could break.
    if verdict not in ("fits", "unknown") and not trial.unchecked:
        result.fixes = _fixes(trial, blockers)
        if deadlock := rollout.deadlock(trial):
            result.notes.insert(0, deadlock[0])
            result.fixes.insert(0, deadlock[1])
        result.notes += filter(None, [moves.preemption(trial, blockers)])
    if held := gated(pod):
        notes = [f"Without the gate, it {summary}.", *result.notes]
        return replace(result, verdict=held.verdict, summary=held.summary, notes=notes, fixes=[])
    return result


def without_nodes(pod: Pod, reason: str, units: Units) -> Explanation:
    """What can be said when the nodes cannot be read."""
    asks = units.listed(size_of(pod).requests) or "nothing"
    return gated(pod) or Explanation(
        pod, "unknown", f"asks for {asks}; whether that fits is unknown", unchecked=[reason]
    )
