"""Many pods with claims: which share an answer, and where they can go when nodes are lost."""

import pytest

from tests.support import build
from tests.support.build import ZONE, node, pod

OTHER = pod("other", node="nowhere", namespace="other")
DRIVER = "disks.example.invalid"


def limit(name, count):
    return build.named("CSINode", name, spec={"drivers": [{"name": DRIVER, "allocatable": {"count": count}}]})


def attachment(claim, name):
    source = {"persistentVolumeName": f"pv-{claim}"}
    return build.named("VolumeAttachment", claim, spec={"attacher": DRIVER, "nodeName": name, "source": source})


def member(number, zone="a", modes=("ReadWriteOnce",), **fields):
    """A StatefulSet's pod, its volume and its claim."""
    name = f"db-{number}"
    own = pod(name, {"cpu": 1}, owner="StatefulSet/db", volumes=build.mounts(f"data-{name}"), **fields)
    return [own, *build.bound(f"data-{name}", modes, at=(ZONE, zone))]


def test_replicas_share_an_answer_if_their_volumes_are_in_one_zone(saved):
    objects = [OTHER, node("n", zone="c"), limit("n", 8), *member(0), *member(1, "b"), *member(2)]
    text = saved("why", *objects).out
    assert text.startswith("3 pods in 2 groups: 3 barred.")
    assert "db-0 (like 1 other replica)" in text
    for entry in saved("why -o json", *objects).json["pods"]:
        assert f'claim "data-{entry["name"]}"' in entry["nodes"][0]["blockers"][0]["detail"]
    assert 'claim ""data-db-2""' in saved("why -o csv", *objects).out


def same_disk():
    volume, claim = build.bound("copy")
    volume["spec"]["csi"]["volumeHandle"] = "pv-data-db-1"
    return [volume, claim, pod("user", node="n", volumes=build.mounts("copy"))]


@pytest.mark.parametrize(
    "reference",
    [[attachment("data-db-1", "n")], [pod("user", node="n", volumes=build.mounts("data-db-1"))], same_disk()],
    ids=["attachment", "pod", "volume"],
)
def test_a_replica_whose_disk_is_already_attached_has_its_own_answer(saved, reference):
    result = saved("why", OTHER, node("n", zone="a"), limit("n", 1), *member(0), *member(1), *reference)
    assert result.first == "2 pods in 2 groups: 1 barred, 1 fits."
    assert f"{DRIVER} has 1 of 1 volumes attached" in result.out


def test_a_replica_with_a_volume_reserved_has_its_own_answer(saved):
    settings = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
    manual = build.named("StorageClass", "local", **settings)
    reserved = build.volume("disk", "local", claimRef={"namespace": "default", "name": "data-1"})
    objects = [OTHER, node("n"), limit("n", 8), manual, reserved]
    for number in range(3):
        objects.append(pod(f"db-{number}", owner="StatefulSet/db", volumes=build.mounts(f"data-{number}")))
        objects.append(build.claim(f"data-{number}", "local"))
    assert saved("why", *objects).first == "3 pods in 2 groups: 2 barred, 1 fits."


def test_displaced_pods_stay_in_their_volumes_zone_and_under_the_attach_limit(saved):
    nodes = [node("a1", zone="a"), node("a2", zone="a"), node("b1", zone="b")]
    objects = [OTHER, *nodes, limit("a1", 8), limit("a2", 2), limit("b1", 8)]
    objects += [*member(0, node="a1"), *member(1, node="a1"), *member(2, node="a2")]
    assert saved("fit --without b1 --without a2", *objects).status == 0
    assert "1 of 2 displaced pods" in saved("fit --without a1", *objects).first
    assert "3 of 3 displaced pods" in saved(f"fit --without {ZONE}=a", *objects).first
