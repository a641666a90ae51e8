"""An OpenTelemetry collector on loopback that keeps what it is sent."""

import json
from dataclasses import dataclass

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1 import trace_pb2

from sources.origin import Handler, Origin, answer

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
SERVER = trace_pb2.Span.SPAN_KIND_SERVER
CLIENT = trace_pb2.Span.SPAN_KIND_CLIENT
ERROR = trace_pb2.Status.STATUS_CODE_ERROR


@dataclass
class Span:
    """Ids are in hex, times in nanoseconds, and the attributes' values are text."""

    name: str
    kind: int
    trace: str
    id: str
    parent: str
    start: int
    end: int
    failed: bool
    attributes: dict
    resource: dict


def spans_in_protobuf(body):
    def table(pairs):
        return {pair.key: str(pair.value.ListFields()[0][1]) for pair in pairs}

    for group in ExportTraceServiceRequest.FromString(body).resource_spans:
        for span in (span for scope in group.scope_spans for span in scope.spans):
            yield Span(
                name=span.name,
                kind=span.kind,
                trace=span.trace_id.hex(),
                id=span.span_id.hex(),
                parent=span.parent_span_id.hex(),
                start=span.start_time_unix_nano,
                end=span.end_time_unix_nano,
                failed=span.status.code == ERROR,
                attributes=table(span.attributes),
                resource=table(group.resource.attributes),
            )


def spans_in_json(body):
    def table(pairs):
        return {pair["key"]: str(*pair["value"].values()) for pair in pairs}

    for group in json.loads(body)["resourceSpans"]:
        for span in (span for scope in group["scopeSpans"] for span in scope["spans"]):
            yield Span(
                name=span["name"],
                kind=span["kind"],
                trace=span["traceId"],
                id=span["spanId"],
                parent=span.get("parentSpanId", ""),
                start=int(span["startTimeUnixNano"]),
                end=int(span["endTimeUnixNano"]),
                failed=span.get("status", {}).get("code") == ERROR,
                attributes=table(span.get("attributes", [])),
                resource=table(group["resource"]["attributes"]),
            )


class Receiver(Handler):
    def do_POST(self):  # noqa: N802
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.exports.append((self.headers["Content-Type"], body))
        self.do_GET()


class Collector(Origin):
    """`exports` holds the media type and the body of each request."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = Receiver
        self.exports = []
        self.routes["/v1/traces"] = answer()

    @property
    def spans(self):
        readers = {PROTOBUF: spans_in_protobuf, JSON: spans_in_json}
        return [span for kind, body in self.exports for span in readers[kind](body)]

    def named(self, name):
        return [span for span in self.spans if span.name == name]
