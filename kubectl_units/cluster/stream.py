"""Cutting a protobuf list response into batches of whole items while it arrives.

The body is `k8s\\0`, then an envelope whose field 2 holds the list, whose own field 2 repeats the items.
"""

from collections.abc import Iterable, Iterator

MAGIC = b"k8s\x00"
BATCH_BYTES = 1 << 20
# etcd refuses objects over 1.5 MiB by default.
MAX_ITEM_BYTES = 64 << 20

_LIST_TAG = 2 << 3 | 2


class BrokenStream(Exception):
    """The body is not one whole protobuf list."""


def _header(data: bytes, position: int) -> tuple[int, int]:
    """Where the field at `position` has its content, and how long that is. IndexError if it is cut off."""
    if data[position] & 0x87 != 2:
        raise BrokenStream("the list is not valid protobuf")
    length = 0
    for shift in (0, 7, 14, 21, 28, 35):
        position += 1
        byte = data[position]
        length |= (byte & 0x7F) << shift
        if byte < 0x80:
            return position + 1, length
    raise BrokenStream("the list is not valid protobuf")


def _list_start(data: bytes) -> tuple[int, int] | None:
    if not MAGIC.startswith(data[:4]):
        raise BrokenStream("the answer is not a Kubernetes protobuf list")
    position = len(MAGIC)
    try:
        while True:
            start, length = _header(data, position)
            if data[position] == _LIST_TAG:
                return start, length
            position = start + length
    except IndexError:
        return None


def _whole_fields(data: bytes, end: int) -> int:
    """How many of the first `end` bytes are complete fields."""
    position = 0
    try:
        while position < end:
            start, length = _header(data, position)
            if length > MAX_ITEM_BYTES:
                raise BrokenStream("an item is larger than any Kubernetes object")
            if start + length > end:
                break
            position = start + length
    except IndexError:
        pass
    return position


def batches(chunks: Iterable[bytes], batch_bytes: int = BATCH_BYTES) -> Iterator[bytes]:
    """Yield runs of whole list fields. The envelope states the list's length, so a cut never passes."""
    pending: list[bytes] = []
    held, remaining = 0, None
    for chunk in chunks:
        if remaining == 0:
            continue  # read on, so that the gzip trailer is checked and the connection can be reused
        pending.append(chunk)
        held += len(chunk)
        if remaining is None:
            data = b"".join(pending)
            if not (found := _list_start(data)):
                continue
            pending, held, remaining = [data[found[0] :]], len(data) - found[0], found[1]
        if held >= min(batch_bytes, remaining):
            data = b"".join(pending)
            cut = _whole_fields(data, min(held, remaining))
            if held >= remaining != cut:
                raise BrokenStream("the list is not valid protobuf")
            pending, held, remaining = [data[cut:]], held - cut, remaining - cut
            yield data[:cut]
    if remaining != 0:
        raise BrokenStream("the list ended early")
