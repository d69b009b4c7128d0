"""Virtuoso and Oxigraph on loopback, each with its data in a folder of its own."""

import shutil
import socket
import subprocess
import time

import httpx

_VIRTUOSO_INI = """
[Database]
DatabaseFile = virtuoso.db
TransactionFile = virtuoso.trx
ErrorLogFile = virtuoso.log
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
CheckpointInterval = 0
NumberOfBuffers = 100000
MaxDirtyBuffers = 75000
MaxQueryMem = 1G
ThreadsPerQuery = 1
DirsAllowed = .
[HTTPServer]
ServerPort = 127.0.0.1:{port}
ServerThreads = 10
MaxKeepAlives = 10
[SPARQL]
ResultSetMaxRows = {rows}
"""


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Runs inside a `with` block. Its folder keeps its data and its URL between starts."""

    program = path = ""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "port").exists():
            (folder / "port").write_text(str(_free_port()))
        self.folder, self.port, self._process = folder, int((folder / "port").read_text()), None
        self.url = f"http://127.0.0.1:{self.port}/{self.path}"

    @classmethod
    def installed(cls):
        return shutil.which(cls.program) is not None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def url_of(self, graph):
        return str(httpx.URL(self.url, params={"default-graph-uri": graph}))

    def start(self):
        log = self.folder / "output.log"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [self.program, *self._arguments()], cwd=self.folder, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 300
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                if httpx.post(self.url, data={"query": "ASK {}"}).is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.2)
        self.stop()
        raise RuntimeError(f"{self.program} did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        self._process.kill()
        self._process.wait()


class Virtuoso(Server):
    """With `rows` as its row limit: 10,000 is what Debian's own configuration sets."""

    program, path = "virtuoso-t", "sparql"

    def __init__(self, folder, rows=10_000):
        super().__init__(folder)
        self._sql_port = _free_port()
        settings = _VIRTUOSO_INI.format(port=self.port, sql_port=self._sql_port, rows=rows)
        (folder / "virtuoso.ini").write_text(settings)
        (folder / "virtuoso.lck").unlink(missing_ok=True)  # `stop` leaves it

    def _arguments(self):
        return ["+foreground", "+configfile", "virtuoso.ini"]

    def load(self, file, graph):
        """Add a Turtle or N-Triples file, which may be gzipped, to a named graph."""
        copy = self.folder / f"{time.time_ns()}-{file.name}"
        shutil.copyfile(file, copy)
        script = (
            f"ld_add('./{copy.name}', '{graph}'); rdf_loader_run(); checkpoint; "
            "SELECT concat('*** ', ll_error) FROM DB.DBA.load_list WHERE ll_error IS NOT NULL;"
        )
        # A new database has this well-known account.
        command = ["isql-vt", f"127.0.0.1:{self._sql_port}", "dba", "dba", f"exec={script}"]
        said = subprocess.run(command, check=True, capture_output=True, text=True)
        copy.unlink()
        if "*** " in said.stdout + said.stderr:
            raise RuntimeError(f"Virtuoso did not load {file}:\n{said.stdout}{said.stderr}")


class Oxigraph(Server):
    program, path = "oxigraph", "query"

    def _arguments(self):
        return ["serve", "--location", "data", "--bind", f"127.0.0.1:{self.port}"]

    def load(self, file, graph):
        """Add a Turtle or N-Triples file to a named graph."""
        httpx.post(
            f"http://127.0.0.1:{self.port}/store",
            params={"graph": graph},
            content=file.read_bytes(),
            headers={"Content-Type": "text/turtle"},
            timeout=600,
        ).raise_for_status()
