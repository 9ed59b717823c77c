"""A PostgreSQL server of the tests' own, on loopback, which they may stop and start."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support import free_port, require

PASSWORD = "hush-hush-7"


class Postgres:
    def __enter__(self):
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        initdb = require(next(filter(None, found), None), "PostgreSQL is not installed")
        self.programs = Path(initdb).resolve().parent
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="wiescrapy-pg-")), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "password").write_text(PASSWORD)
        self._run("initdb", "-D", "data", "-U", "crawler", "-A", "md5", "--pwfile=password", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self, *settings):
        options = " -c ".join([f"-p {self.port} -h 127.0.0.1 -k {self.folder}", *settings])
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "-D", "data", "-m", mode, "-w", "stop")

    def new_database(self, encoding="UTF8"):
        import psycopg

        server, name = (
            f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self.port}",
            secrets.token_hex(4),
        )
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(
                f"CREATE DATABASE crawl_{name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
            )
        return f"{server}/crawl_{name}"

    @contextmanager
    def pooler(self, mode, *settings):
        """Yield the port of a PgBouncer in front of this server."""
        found = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        program, port = require(found, "PgBouncer is not installed"), free_port()
        (self.folder / "users").write_text(f'"crawler" "{PASSWORD}"\n')
        (self.folder / f"{mode}.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = md5\nauth_file = users\npool_mode = {mode}\n" + "\n".join(settings)
        )
        options = {"cwd": self.folder, "user": self.user, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([program, f"{mode}.ini"], **options) as process:
            next(line for line in process.stderr if "process up" in line)
            try:
                yield port
            finally:
                process.kill()

    def _run(self, program, *words):
        command = [self.programs / program, *words]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)
