"""Real PostgreSQL and MariaDB servers, each on loopback in a temporary folder."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import psutil
import sqlalchemy as sa

MEMORY = Path("/dev/shm")
PASSWORD = "s3cr@t/p:w?d#42"


class Server:
    """`url` is for a user with a password, who may only read."""

    def __init__(self):
        self._numbers = itertools.count()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    @classmethod
    def find(cls, program):
        folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
        path = os.pathsep.join([*folders[-1:], os.environ["PATH"], "/usr/sbin"])
        return shutil.which(program, path=path)

    def __enter__(self):
        # Not under pytest's folder, which the user that the server runs as may not enter.
        # Their thousands of files are made and deleted far sooner in memory.
        roomy = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2 << 30
        self.folder = Path(tempfile.mkdtemp("-server", "hoptrail-", MEMORY if roomy else None))
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        options = {"user": self.user, "cwd": self.folder, "capture_output": True}
        subprocess.run(self.setup_command(), check=True, **options)
        self.start()
        self.run(self.home, *self.first_statements)
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        log = self.folder / "log"
        with log.open("w") as out:
            self.process = subprocess.Popen(
                self.command(), user=self.user, cwd=self.folder, stdout=out, stderr=out
            )
        for _ in range(600):
            with suppress(sa.exc.OperationalError):
                return self.run(self.home, "SELECT 1")
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.1)
        raise TimeoutError(log.read_text())

    def signal(self, number):
        """Send a signal to the server and to the processes that it has started."""
        parent = psutil.Process(self.process.pid)
        for process in [parent, *parent.children()]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def engine(self, database):
        return sa.create_engine(self.owner_url(database), poolclass=sa.NullPool)

    def run(self, database, *statements):
        with self.engine(database).connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT", no_parameters=True)
            for statement in statements:
                connection.exec_driver_sql(statement)

    def create(self, *statements):
        """Make a new database, run statements in it, and return its name."""
        name = f"db{next(self._numbers)}"
        self.run(self.home, f"CREATE DATABASE {name}")
        self.run(name, *statements)
        return name

    def url(self, database, password=PASSWORD):
        return f"{self.scheme}://reader:{quote(password, safe='')}@127.0.0.1:{self.port}/{database}"


class Postgres(Server):
    program, scheme, home = "postgres", "postgresql", "postgres"
    first_statements = (f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data",)

    def setup_command(self):
        return [self.find("initdb"), "-D", "data", "-U", "owner", "-E", "UTF8", "--no-locale", "-N"]

    def command(self):
        rules = "host all owner 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        (self.folder / "data" / "pg_hba.conf").write_text(rules)
        # Settings that would change how values are spelled, were they not overridden.
        unusual = ["TimeZone=Asia/Tokyo", "DateStyle=German", "extra_float_digits=-3"]
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        options = [f"--{setting}" for setting in (*settings, "fsync=off", *unusual)]
        return [self.find("postgres"), "-D", "data", *options]

    def owner_url(self, database):
        return f"postgresql+psycopg://owner@127.0.0.1:{self.port}/{database}"

    def kill(self):
        self.process.send_signal(signal.SIGQUIT)  # at once, but with its shared memory removed
        self.process.wait()


class MariaDb(Server):
    program, scheme, home = "mariadbd", "mysql", "mysql"
    first_statements = (
        f"CREATE USER reader@'%' IDENTIFIED BY '{PASSWORD}'",
        "GRANT SELECT ON *.* TO reader@'%'",
    )

    def _options(self):
        return [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--tmpdir={self.folder}",
            "--innodb-log-file-size=8M",
            "--innodb-buffer-pool-size=32M",
            "--skip-name-resolve",
        ]

    def setup_command(self):
        root = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        return [self.find("mariadb-install-db"), *self._options(), *root]

    def command(self):
        address = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/s"]
        unusual = ["--default-time-zone=+09:00", "--character-set-server=utf8mb4"]
        return [self.find("mariadbd"), *self._options(), *address, *unusual]

    def owner_url(self, database):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{database}"

    def kill(self):
        self.process.kill()
        self.process.wait()
