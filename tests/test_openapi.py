"""The OpenAPI document, held against a live server."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import jsonschema
import pytest
from django.utils import timezone

from flows_cms import api, urls
from flows_cms.core.format.values import ValueSet
from flows_cms.core.sync.exchange import MAX_REQUEST_BYTES
from flows_cms.core.writing import to_yaml
from flows_cms.models import ApiKey
from flows_cms.publishing import publish
from flows_cms.publishing.rollouts import roll_out
from flows_cms.values.importing import import_values

from .drafts import DESIGNER, PUBLISHER, reword, saying, shop_manifest

SYNC = ("/drafts/diff/", "/drafts/pull/", "/drafts/push/")


class Server:
    """Checks each exchange against the document, and notes which answers it has ``seen``."""

    def __init__(self, url):
        self.address, self.seen = urlsplit(url).netloc, set()
        self.document = json.loads(self.send("get", "/openapi.json", None, {})[1])
        self.operations = {
            (method, path): operation
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }

    def send(self, method, target, body, headers):
        with closing(HTTPConnection(self.address)) as connection:
            connection.request(method.upper(), f"/api{target}", body, headers)
            response = connection.getresponse()
            return response, response.read()

    def validate(self, data, schema):
        jsonschema.Draft202012Validator(
            schema | {"components": self.document["components"]}
        ).validate(data)

    def expect(self, status, method, target, key="", body=None, **headers):
        address = urlsplit(target)
        path = re.sub(r"^/flows/.+", "/flows/{slug}/", address.path)
        operation = self.operations[method, path]
        if status == 200 and body is not None:
            self.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        response, content = self.send(
            method, target, sent, {"Authorization": f"Bearer {key}", **headers}
        )
        assert response.status == status, content
        assert set(parse_qs(address.query)) <= {p["name"] for p in operation.get("parameters", ())}
        self.seen.add((method, path, str(status)))

        described = operation["responses"][str(status)]
        if "$ref" in described:
            described = self.document["components"]["responses"]["Error"]
        named = described.get("headers", {})
        assert all(name in response.headers for name in named if named[name].get("required"))
        assert {name for name in response.headers if name.startswith("X-Flow")} <= set(named)
        if content:
            kind = response.headers["Content-Type"]
            data = json.loads(content) if kind == "application/json" else content.decode()
            schema = described["content"][kind]["schema"]
            self.validate(
                data, schema | ({"unevaluatedProperties": False} if "$ref" in schema else {})
            )
        return response


@pytest.fixture
def server(live_server):
    return Server(live_server.url)


def test_every_url_method_and_query_parameter_is_described(server):
    served = set()
    for pattern in urls.urlpatterns:
        path = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", str(pattern.pattern))
        response, _content = server.send("trace", path.format(slug="a"), None, {})
        allowed = response.headers["Allow"].lower().split(", ")
        served |= {(method, path) for method in allowed if method != "head"}
    assert served == set(server.operations)
    assert server.document["servers"] == [{"url": "/api"}]

    source = "".join(file.read_text() for file in Path(api.__file__).parent.glob("*.py"))
    parameters = [p for each in server.operations.values() for p in each.get("parameters", ())]
    read = set(re.findall(r'request\.GET\.get\w*\("(\w+)"', source))
    assert read == {p["name"] for p in parameters if p["in"] == "query"}
    codes = server.document["components"]["schemas"]["Error"]["properties"]["error"]["enum"]
    assert set(re.findall(r'Refused\(\s*\w+,\s*"(\w+)"', source)) == set(codes)


def test_every_described_answer_is_given_and_fits_its_schema(server, flow):
    values = {"values": {"town": "York"}, "variants": {"leeds": {}}}
    import_values(DESIGNER, "shop", ValueSet.from_data(values), previewed=None)
    publish(flow)
    reword(flow, "On trial.")
    roll_out(PUBLISHER, flow.pk, "production", 10, previewed=None)
    key = ApiKey(name="all", bot="shop", reports="production", edits=True).issue()
    reader, expect = ApiKey(name="reader", bot="shop").issue(), server.expect

    for (method, path), operation in server.operations.items():
        expect(200 if operation.get("security") == [] else 401, method, path.format(slug="orders"))
    expect(200, "get", "/flows/", reader)
    for query in (
        "version=1",
        "candidate=production",
        "variant=leeds&with=values",
        "label=production",
    ):
        etag = expect(200, "get", f"/flows/orders/?{query}", reader).headers["ETag"]
    expect(304, "get", "/flows/orders/", reader, **{"If-None-Match": etag})
    expect(400, "get", "/flows/orders/?version=x", reader)
    for target in ("/flows/absent/", "/flows/orders/?variant=absent"):
        expect(404, "get", target, reader)

    new = {"files": {"flow/new": {"text": to_yaml(saying("Hi"))}}}
    clashing = {"files": {"flow/orders": {"text": to_yaml(saying("Hi"))}}}
    for path in SYNC:
        expect(200, "post", path, key, new)
        expect(200 if "diff" in path else 409, "post", path, key, clashing)
        expect(400, "post", path, key, {"bot": "rival"})

    call = {"version": 1, "started": timezone.now().isoformat(), "duration": 1, "ending": "bot"}
    calls = [call | {"id": str(uuid4()), "flow": slug} for slug in ("orders", "absent")]
    expect(200, "post", "/calls/", key, calls)
    manifest = shop_manifest(without=["place_order"]).model_dump(mode="json")
    expect(404, "post", "/manifest/check/?label=prodution", reader, manifest)
    expect(200, "post", "/manifest/check/?pin=orders:9", reader, manifest)
    expect(200, "put", "/manifest/", key, manifest)

    for (method, path), operation in server.operations.items():
        if "requestBody" in operation:
            expect(400, method, path, key, b"not JSON")
            expect(
                413,
                method,
                path,
                key,
                b" " * (MAX_REQUEST_BYTES + 1 if path in SYNC else 1_000_001),
            )
        if "403" in operation["responses"]:
            expect(403, method, path, reader, b"[]")
    assert server.seen == {
        (*where, status)
        for where, each in server.operations.items()
        for status in each["responses"]
    }
