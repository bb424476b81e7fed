"""As much of an npm registry as `npm pack` and `npm publish` need, on loopback."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.pages, self.uploads = {}, []

    def npmrc(self):
        return f"registry={self.url}\n{self.url[5:]}:_authToken=local\nfetch-retries=0\n"

    def put(self, name, version, data):
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": f"{self.url}{name}/-/{version}.tgz", "integrity": integrity}
        versions = json.loads(self.pages.get(name, b"{}")).get("versions", {})
        versions[version] = {"name": name, "version": version, "dist": dist}
        page = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        self.pages |= {name: json.dumps(page).encode(), f"{name}/-/{version}.tgz": data}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(unquote(self.path[1:]))
        self._answer(200 if page else 404, page or b"{}")

    def do_PUT(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        (version,), (attachment,) = body["versions"], body["_attachments"].values()
        self.server.put(body["name"], version, base64.b64decode(attachment["data"]))
        self.server.uploads.append(body)
        self._answer(201, b"{}")

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield registry
        finally:
            registry.shutdown()
