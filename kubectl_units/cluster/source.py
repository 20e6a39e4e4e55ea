"""What a command may ask of a cluster, live or saved."""

from collections.abc import Iterable
from typing import Protocol

from kubectl_units.objects.meta import Object, Part
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod


class Source(Protocol):
    """Reads start when a method is called and finish as its result is iterated, so they can overlap.

    Iterating raises `Unavailable` if that kind cannot be had. A `namespace` of None means all of them.
    """

    namespace: str | None  # the scope when the user names none
    partial: str  # a warning, if the pods on offer are known not to be all of them

    def nodes(self, *, selector: str = "", name: str = "") -> Iterable[Node]: ...

    def pods(
        self,
        parts: Part,
        namespace: str | None = None,
        *,
        selector: str = "",
        name: str = "",
        node: str | None = None,
        finished: bool = False,
    ) -> Iterable[Pod]:
        """`node=""` selects unbound pods. Succeeded and Failed pods come only if `finished` is set."""

    def listing[K: Object](
        self, kind: type[K], namespace: str | None = None, *, name: str = "", fields: str = ""
    ) -> Iterable[K]:
        """`fields` is a field selector that only saves transfer: a source may ignore it."""

    def kubelet(self, node: str, path: str) -> bytes: ...
