"""A live cluster: pods and nodes as streamed protobuf, every other kind as JSON."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from kubectl_units.cluster import kubeconfig
from kubectl_units.cluster.stream import BrokenStream, batches
from kubectl_units.cluster.transport import JSON, PROTOBUF, Failure, Request, Transport
from kubectl_units.objects import selectors
from kubectl_units.objects.meta import Object, Part
from kubectl_units.objects.node import Node
from kubectl_units.objects.pod import Pod


class _List[K: Object](msgspec.Struct):
    kind: str
    items: list[K] | None


def _equals(field: str, value: str) -> str:
    """One term of a field selector, escaped so that a name cannot add terms."""
    return field + "=" + value.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")


def _list_request(kind: type[Object], namespace: str | None, name: str, fields: list[str]) -> Request:
    group = kind.API.rpartition("/")[0]
    path, scope = f"/apis/{kind.API}" if group else "/api/v1", ""
    if kind.NAMESPACED and namespace:
        path, scope = f"{path}/namespaces/{quote(namespace, safe='')}", f' in namespace "{namespace}"'
    elif kind.NAMESPACED:
        scope = " in all namespaces"
    # A name is asked for as a one-item list, so `list` is the only verb that a role needs.
    terms = [term for term in (*fields, _equals("metadata.name", name) if name else "") if term]
    query = {"fieldSelector": ",".join(terms)} if terms else {}
    action = f"list {kind.PLURAL}{'.' + group if group else ''}{scope}"
    return Request(f"{path}/{kind.PLURAL}", query, action, optional=group == "metrics.k8s.io")


class Live:
    partial = ""

    def __init__(self, flags: kubeconfig.Flags, progress: Callable[[str, int], None]) -> None:
        target = kubeconfig.resolve(flags)
        self.namespace: str | None = target.namespace
        self._transport = Transport(target, flags.request_timeout)
        self._progress = progress

    def _items[K: Object](self, kind: type[K], request: Request, parts: Part = Part.ALL) -> Iterator[K]:
        finish = self._transport.start(request)

        def read() -> Iterator[K]:
            if request.accept != JSON:
                # Imported now, while the server is still preparing its answer.
                from kubectl_units.cluster import wire
            self._progress(kind.PLURAL, 0)
            content_type, body = finish()
            try:
                if content_type == PROTOBUF and request.accept != JSON:
                    count = 0
                    for batch in batches(body):
                        items: Any = wire.decode_pods(batch, parts) if kind is Pod else wire.decode_nodes(batch)
                        count += len(items)
                        self._progress(kind.PLURAL, count)
                        yield from items
                else:
                    yield from msgspec.json.decode(b"".join(body), type=_List[kind]).items or ()  # type: ignore[valid-type]
            except BrokenStream as error:
                raise self._transport.error(request, Failure(str(error), "try again")) from None
            except msgspec.MsgspecError, RecursionError:
                cause = f"the answer ({content_type or 'untyped'}) is not a whole Kubernetes list"
                raise self._transport.error(request, Failure(cause, "check the address and any proxy")) from None

        return read()

    def _streamed[K: Object](
        self, kind: type[K], request: Request, selector: str, parts: Part, fresh: bool
    ) -> Iterator[K]:
        if selectors.parse(selector).match_expressions:
            request.query["labelSelector"] = selector
        if not fresh:
            # The watch cache, which the scheduler also starts from, answers several times faster than etcd.
            request.query["resourceVersion"] = "0"
        return self._items(kind, request._replace(accept=f"{PROTOBUF}, {JSON}"), parts)

    def nodes(self, *, selector: str = "", name: str = "") -> Iterator[Node]:
        return self._streamed(Node, _list_request(Node, None, name, []), selector, Part.ALL, fresh=bool(name))

    def pods(
        self,
        parts: Part,
        namespace: str | None = None,
        *,
        selector: str = "",
        name: str = "",
        node: str | None = None,
        finished: bool = False,
    ) -> Iterator[Pod]:
        fields = [] if finished else ["status.phase!=Succeeded", "status.phase!=Failed"]
        if node is not None:
            fields.append(_equals("spec.nodeName", node))
        request = _list_request(Pod, namespace, name, fields)
        return self._streamed(Pod, request, selector, parts, fresh=bool(name and namespace))

    def listing[K: Object](
        self, kind: type[K], namespace: str | None = None, *, name: str = "", fields: str = ""
    ) -> Iterator[K]:
        return self._items(kind, _list_request(kind, namespace, name, [fields]))

    def kubelet(self, node: str, path: str) -> bytes:
        url = f"/api/v1/nodes/{quote(node, safe='')}/proxy/{path}"
        return b"".join(self._transport.start(Request(url, {}, "get nodes/proxy", "*/*", optional=True))()[1])
