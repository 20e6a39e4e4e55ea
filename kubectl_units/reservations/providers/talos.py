"""Talos Linux."""

from kubectl_units.objects.usage import KubeletConfiguration
from kubectl_units.quantity import CPU, DISK, MEMORY, PID
from kubectl_units.reservations import kubelet
from kubectl_units.reservations.model import CONTROL_PLANE, Machine, Profile, Provider, version_in


def _profiles(machine: Machine) -> list[Profile]:
    release = version_in(machine.os_image)
    memory = "512Mi" if machine.label(CONTROL_PLANE) is not None else "384Mi"
    if (0, 0) < release < (1, 8):
        memory = "192Mi" if release >= (1, 0) else "128Mi"
    config = KubeletConfiguration(system_reserved={CPU: "50m", MEMORY: memory, DISK: "256Mi", PID: 100})
    return [kubelet.profile("", machine, None if (0, 0) < release < (0, 14) else config)]


PROVIDER = Provider(
    "talos", lambda node: node.status.node_info.os_image.startswith("Talos"), _profiles, labels=(CONTROL_PLANE,)
)
