"""A Deployment whose new pod waits for room that its own old pods hold."""

from kubectl_units.accounting import templates
from kubectl_units.objects.workload import Deployment
from kubectl_units.quantity import PODS
from kubectl_units.scheduling.finding import Fix
from kubectl_units.scheduling.state import demand
from kubectl_units.scheduling.trial import Trial


def _may_be_unavailable(deployment: Deployment) -> bool:
    """A percentage rounds down for maxUnavailable and up for maxSurge; if both come to 0, one may go."""
    settings, replicas = deployment.spec.strategy.rolling_update, deployment.spec.replicas

    def hundredths(value: int | str) -> int:
        text = str(value)
        number = int(text.rstrip("%")) if text.rstrip("%").isdecimal() else 0
        return number * (replicas if text.endswith("%") else 100)

    return hundredths(settings.max_unavailable) >= 100 or hundredths(settings.max_surge) == 0


def deadlock(trial: Trial) -> tuple[str, Fix] | None:
    """A sentence on the deadlock, and its fix."""
    pod, cluster = trial.pod, trial.cluster
    kind, _, name = pod.workload.partition("/")
    if kind != "Deployment" or pod.owner_kind != "ReplicaSet":
        return None
    old = list(
        cluster.pods_like(
            [pod.namespace],
            lambda other: (
                other.workload == pod.workload
                and other.metadata.controller != pod.metadata.controller
                and not other.terminating
            ),
        )
    )
    deployments = cluster.catalog.optional(Deployment, pod.namespace) if old else []
    deployment = next((found for found in deployments if found.name == name), None)
    if deployment is None or deployment.spec.strategy.type != "RollingUpdate" or _may_be_unavailable(deployment):
        return None
    if not templates.is_current(pod, deployment, cluster.catalog):
        return None
    for other in old:
        host = cluster.hosts[other.node]
        short = [blocker.resource for blocker in trial.blockers(host) if blocker.resource not in (None, PODS)]
        with trial.changed([other], -1):
            if not trial.allows(host):
                continue
        held = cluster.units.listed({r: demand(other).get(r, 0) for r in short if r}) or "the place"
        setting = deployment.spec.strategy.rolling_update.max_unavailable
        note = (
            f"Waiting will not help: the old pod {other.name} holds {held} on {host.name}, and the rollout "
            f"may not stop it first, as maxUnavailable {setting} of {deployment.spec.replicas} comes to 0."
        )
        outage = " (its only replica is then down for a moment)" * (deployment.spec.replicas == 1)
        patch = {"spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}}
        change = {"workload": deployment.title, "node": host.name, "patch": patch}
        return note, Fix("allow-unavailable", f"set maxUnavailable: 1 on {deployment.title}{outage}", change)
    return None
