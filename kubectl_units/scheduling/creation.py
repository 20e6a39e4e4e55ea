"""Why a pod was never created: a quota, a LimitRange, or something that only its controller saw."""

import re
from contextlib import suppress

from msgspec.structs import replace

from kubectl_units.accounting.quota import Charge, resource_of
from kubectl_units.accounting.templates import Planned
from kubectl_units.objects.policy import ResourceQuota
from kubectl_units.quantity import InvalidQuantity, Units, amount, manifest
from kubectl_units.scheduling.finding import Explanation, Fix

_EXCEEDED = re.compile(r"exceeded quota: (\S+), requested: (\S+), used:")


def _as_reported(planned: Planned, said: str, quotas: list[ResourceQuota]) -> list[Charge]:
    """Webhooks can make a pod larger than its template, and only the refusal shows by how much."""
    charges = {(charge.quota, charge.key): charge for charge in planned.charges}
    refusal = _EXCEEDED.search(said)
    for quota in (quota for quota in quotas if refusal and quota.name == refusal[1]):
        for key, _, value in (pair.partition("=") for pair in refusal[2].split(",")) if refusal else ():
            with suppress(InvalidQuantity, KeyError):
                hard, used, needed = (
                    amount(resource_of(key), figure)
                    for figure in (quota.status.hard[key], quota.status.used.get(key, 0), value)
                )
                known = charges.get((quota.name, key))
                if needed > (known.needed if known else 0):
                    charges[quota.name, key] = Charge(quota.name, key, hard, used, needed)
    return list(charges.values())


def _raise_quota(charges: list[Charge], missing: int) -> Fix:
    wanted = [
        replace(charge, hard=charge.used + missing * charge.needed) for charge in charges if charge.room < missing
    ]
    figures = [(charge.quota, charge.key, manifest(resource_of(charge.key), charge.hard)) for charge in wanted]
    text = "raise " + " and ".join(f'{key} of quota "{quota}" to {value}' for quota, key, value in figures)
    hard: dict[str, dict[str, str]] = {}
    for quota, key, value in figures:
        hard.setdefault(quota, {})[key] = value
    return Fix("raise-quota", text, {"hard": hard})


def refused(planned: Planned, missing: int, said: str, quotas: list[ResourceQuota], units: Units) -> Explanation | None:
    """`said` is the controller's current complaint, if it has one."""
    charges = _as_reported(planned, said, quotas)
    exceeded = [charge for charge in charges if not charge.room]
    reasons = planned.refusals + [charge.describe(units) for charge in exceeded]
    if not reasons and not said:
        return None
    if not reasons:
        note = "No quota or LimitRange refuses it now, so the controller's next try may differ."
        return Explanation(planned.pod, "not-created", f"was refused by the API server: {said}", [note])
    notes = [f"Also, {reason}." for reason in reasons[1:]] + planned.notes
    if any(charge not in planned.charges for charge in exceeded):
        notes.append("That charge is more than the template asks for: a webhook adds to the pod, such as a proxy.")
    notes.append("Nodes play no part: the pod is refused before the scheduler sees it.")
    if said:
        notes.append(f"Its controller says: {said}")
    curable = not planned.refusals and not any(charge.unspecified for charge in exceeded)
    fixes = [_raise_quota(charges, missing)] if curable else []
    return Explanation(planned.pod, "not-created", f"cannot be created: {reasons[0]}", notes, fixes=fixes)
