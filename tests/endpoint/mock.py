"""A SPARQL server on loopback that answers from memory, and misbehaves on request."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pyoxigraph


class Mock(ThreadingHTTPServer):
    """Runs inside a `with` block.

    Attributes:
        requests: The headers and the form of each.
        faults: For the next requests, in turn: a function of the handler and the true reply.
        rows: A row limit.
        cut_status: If set, a reply at the row limit has this status, and X-SPARQL-MaxRows.
        shuffles: Pages without an ORDER BY overlap.
        relabels: Blank nodes are numbered afresh in each reply.
    """

    def __init__(self, turtle):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/sparql"
        self.store = pyoxigraph.Store()
        self.store.load(turtle, format=pyoxigraph.RdfFormat.TURTLE)
        self.requests, self.faults = [], []
        self.rows, self.shuffles, self.relabels = None, False, False
        self.cut_status = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def results(self, query):
        if self.shuffles and "ORDER BY" not in query:
            query = re.sub(r"OFFSET \d+", "OFFSET 1", query)
        reply = json.loads(self.store.query(query).serialize(format=_JSON))
        rows = reply["results"]["bindings"] = reply["results"]["bindings"][: self.rows]
        labels = {}
        for cell in (cell for row in rows for cell in row.values()):
            if self.relabels and cell["type"] == "bnode":
                cell["value"] = labels.setdefault(cell["value"], f"b{len(labels)}")
        return json.dumps(reply).encode()


_JSON = pyoxigraph.QueryResultsFormat.JSON


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.requests.append((self.headers, form))
        fault = self.server.faults.pop(0) if self.server.faults else _Handler.reply_as_usual
        fault(self, self.server.results(form["query"][0]))

    def reply_as_usual(self, body):
        server = self.server
        if server.cut_status and len(json.loads(body)["results"]["bindings"]) == server.rows:
            self.reply(body, server.cut_status, X_SPARQL_MaxRows=server.rows)
        else:
            self.reply(body)

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        usual = {"Content-Type": "application/sparql-results+json", "Content-Length": len(body)}
        for name, value in (usual | {k.replace("_", "-"): v for k, v in headers.items()}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
