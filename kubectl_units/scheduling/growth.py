"""The node or the disk that would take the pod."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from kubectl_units.objects.node import Node
from kubectl_units.quantity import DISK, GI, PODS, Amounts, amounts, quantities
from kubectl_units.reservations import check, planning
from kubectl_units.reservations.providers import detect
from kubectl_units.scheduling.filters import Blocker
from kubectl_units.scheduling.finding import Fix
from kubectl_units.scheduling.moves import crowded_hosts
from kubectl_units.scheduling.state import Host, bound_to, is_resident
from kubectl_units.scheduling.trial import Trial

_MODELS_TRIED = 6
_HOSTNAME = "kubernetes.io/hostname"


def _twin(model: Host, allocatable: Amounts) -> Node:
    name = f"{model.name}-new"
    labels = {key: name if key == _HOSTNAME else value for key, value in model.labels.items()}
    status = replace(model.node.status, allocatable=quantities(allocatable))
    return Node(replace(model.node.metadata, name=name, labels=labels), model.node.spec, status)


def _would_fit(trial: Trial, model: Host, allocatable: Amounts) -> bool:
    """Run the rules on a new node like `model` that has only its DaemonSets."""
    cluster, host = trial.cluster, Host(_twin(model, allocatable))
    if host.name in cluster.hosts:
        return False
    with (
        cluster.with_host(host),
        trial.changed([bound_to(pod, host.name) for pod in model.pods if is_resident(pod)], 1),
    ):
        return Trial(trial.pod, cluster).allows(host)


def _models(trial: Trial, blockers: dict[str, list[Blocker]]) -> Iterator[Host]:
    """One node from each spread domain, those that are big enough first."""
    hosts = [host for host in crowded_hosts(trial.cluster, blockers) if not host.node.not_ready]
    hosts.sort(key=lambda host: any(host.when_emptied(name) < need for name, need in trial.needs.items()))
    seen = set()
    for host in hosts:
        domain = (host.labels.get("topology.kubernetes.io/zone"), *(rule.domain(host) for rule in trial.counting))
        if domain not in seen:
            seen.add(domain)
            yield host


def add_node(trial: Trial, blockers: dict[str, list[Blocker]]) -> Fix | None:
    units = trial.cluster.units
    for model in islice(_models(trial, blockers), _MODELS_TRIED):
        larger = {
            name: need + model.resident_demand.get(name, 0)
            for name, need in trial.needs.items()
            if model.when_emptied(name) < need
        }
        allocatable = {**model.allocatable, **larger}
        if _would_fit(trial, model, allocatable):
            text = f"add a node like {model.name}"
            if larger:
                text += f", but with at least {units.listed(larger)} allocatable"
            return Fix("add-node", text, {"like": model.name, "allocatable": allocatable})
    return None


def grow_disk(trial: Trial, blockers: dict[str, list[Blocker]]) -> Fix | None:
    """Where only ephemeral storage is short, the provider's model gives the disk size that ends it."""
    for name, found in blockers.items():
        host = trial.cluster.hosts[name]
        if [blocker.resource for blocker in found] != [DISK] or (provider := detect(host.node)) is None:
            continue
        capacity = amounts(host.node.status.capacity)
        finding = check.check(host.node, capacity, host.allocatable, provider, None)[DISK]
        if finding.verdict != "match" or "local SSD" in finding.variant:
            continue
        machine = check.machine_of(host.node, capacity, provider)
        machine = replace(machine, nominal_memory=machine.mem_total)
        size = planning.smallest_disk(provider, machine, host.allocatable[DISK] + (found[0].short or 0))
        if size is None:
            return None
        offered = planning.predicted(provider, replace(machine, disk=size * GI)).allocatable[DISK]
        gain = offered - host.allocatable[DISK]
        host.free[DISK] += gain
        fits = trial.allows(host)
        host.free[DISK] -= gain
        if fits:
            held = host.allocatable[PODS] - host.free[PODS]
            text = f"give nodes like {name} a disk of {size} GiB or more, which holds this pod beside the {held} there"
            return Fix("grow-disk", text, {"node": name, "diskGiB": size, "allocatable": {DISK: offered}})
    return None
