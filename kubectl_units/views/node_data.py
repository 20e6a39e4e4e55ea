"""Nodes as JSON and YAML."""

from math import ceil
from typing import Any

from kubectl_units.accounting import ledger
from kubectl_units.accounting.ledger import Account, NodeAccount
from kubectl_units.quantity import Units
from kubectl_units.views.node_summary import drift_text
from kubectl_units.views.node_table import Options, groups


def _amounts_data(account: Account) -> dict[str, Any]:
    tally = account.tally
    return {
        "capacity": account.capacity,
        "allocatable": account.allocatable,
        "requested": tally and {**dict.fromkeys(account.allocatable, 0), **tally.requested},
        "limits": tally and tally.limits,
        "headroom": account.free,
        "qos": tally and tally.qos,
    }


def _kubelet_data(account: NodeAccount) -> dict[str, Any] | None:
    if (facts := account.facts) is None:
        return None
    split: dict[str, dict[str, int]] = {"kubeReserved": {}, "systemReserved": {}, "eviction": {}}
    for resource, hold in account.actual.items():
        for tier in hold.tiers:
            part = "eviction" if tier.is_eviction else tier.label if tier.label in split else "systemReserved"
            split[part][resource] = ceil(tier.amount)
    limit = facts.config.pod_pids_limit
    return {
        **split,
        "pids": {"max": facts.max_pids, "running": facts.running_pids, "perPod": limit if limit > 0 else None},
    }


def _node_data(account: NodeAccount, options: Options, units: Units) -> dict[str, Any]:
    findings = account.findings.items()
    expected = {name: finding.expected for name, finding in findings}
    data = {
        "name": account.name,
        "provider": account.provider.name if account.provider else None,
        "marks": account.marks,
        **_amounts_data(account),
        "expected": expected,
        "verdict": {name: finding.verdict for name, finding in findings},
        "variant": {name: finding.variant for name, finding in findings if finding.variant},
        "inferred": {name: f.hold.inferred for name, f in findings if f.hold and f.hold.inferred},
        "drift": {
            name: {"excess": finding.excess, "cause": drift_text(account, name, units)}
            for name, finding in account.drifts.items()
        },
    }
    if options.labels:
        data["labels"] = {key: account.node.labels.get(key) for key in options.labels}
    if options.usage:
        data["usage"] = account.usage
    if options.kubelet:
        data["kubelet"] = _kubelet_data(account)
    return data


def data(accounts: list[NodeAccount], options: Options, units: Units) -> dict[str, Any]:
    data: dict[str, Any] = {"nodes": [_node_data(account, options, units) for account in accounts]}
    data["totals"] = {
        name: _amounts_data(ledger.summed("", (a for a in accounts if bool(a.marks) == marked)))
        for name, marked in (("usable", False), ("marked", True))
    }
    if options.group_by:
        data["groups"] = [
            {"name": total.name, "marked": marked, "nodes": len(found), **_amounts_data(total)}
            for total, found, marked in groups(accounts, options.group_by)
        ]
    return data
