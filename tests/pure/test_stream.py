"""The protobuf list cutter, under any chunking and any cut."""

import itertools

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kubectl_units.cluster import wire
from kubectl_units.cluster.stream import MAGIC, BrokenStream, batches
from kubectl_units.objects.meta import Part


def field(number, content):
    header, length = bytearray([number << 3 | 2]), len(content)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes(header) + bytes([length]) + content


def encoded(pods):
    """A PodList as the API server frames it, and where the list itself ends."""
    items = (
        field(1, field(1, name.encode()) + field(2, b"x" * padding)) + field(2, field(10, b"node"))
        for name, padding in pods
    )
    whole = field(1, field(2, b"7")) + b"".join(field(2, item) for item in items)
    head = MAGIC + field(1, field(1, b"v1") + field(2, b"PodList")) + field(2, whole)
    return head + field(3, b"") + field(4, b""), len(head)


def decoded(body, cuts, batch_bytes):
    edges = [0, *sorted(cut % (len(body) + 1) for cut in cuts), len(body)]
    chunks = (body[start:end] for start, end in itertools.pairwise(edges))
    return [(pod.name, pod.node) for batch in batches(chunks, batch_bytes) for pod in wire.decode_pods(batch, Part.ALL)]


PODS = st.lists(st.tuples(st.text("abc-", max_size=5), st.sampled_from([0, 100, 127, 128, 20_000])), max_size=8)
CUTS, BATCH = st.lists(st.integers(0, 200) | st.integers(0, 10**6), max_size=30), st.sampled_from([1, 150, 1 << 20])


@given(PODS, CUTS, BATCH)
def test_any_chunking_gives_every_pod_once(pods, cuts, batch_bytes):
    assert decoded(encoded(pods)[0], cuts, batch_bytes) == [(name, "node") for name, _ in pods]


@given(PODS, CUTS, BATCH, st.integers(0, 10**6))
def test_any_cut_is_an_error(pods, cuts, batch_bytes, length):
    body, end = encoded(pods)
    with pytest.raises(BrokenStream):
        decoded(body[: length % end], cuts, batch_bytes)


@given(PODS, CUTS, BATCH, st.integers(0, 400), st.binary(min_size=1, max_size=3))
@example([("", 0), ("a", 0), ("a", 127), ("a", 127), ("aaa", 0), ("aaaaa", 0)], [], 1, 386, b":")  # inside a label
def test_damage_is_a_broken_stream_or_still_a_list(pods, cuts, batch_bytes, position, noise):
    body = encoded(pods)[0]
    position %= len(body)
    try:
        found = decoded(body[:position] + noise + body[position + len(noise) :], cuts, batch_bytes)
    except BrokenStream:
        return
    assert all(isinstance(name, str) and isinstance(node, str) for name, node in found)


def test_text_that_is_not_utf8_reads_as_kubectl_shows_it():
    """The API server stores what a protobuf client sends, such as a message cut in the middle of a character."""
    cut = "café".encode()[:-1]
    metadata = field(1, b"p") + field(12, field(1, b"note") + field(2, cut))
    (pod,) = wire.decode_pods(field(2, field(1, metadata) + field(3, field(3, cut))), Part.ALL)
    assert (pod.status.message, pod.metadata.annotations) == ("caf\ufffd", {"note": "caf\ufffd"})
