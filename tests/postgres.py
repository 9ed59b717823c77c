"""A PostgreSQL server of the tests' own, on loopback, which they may stop and start."""

import os
import secrets
import shutil
import subprocess
import tempfile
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

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        import psycopg

        server, name = (
            f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self.port}",
            secrets.token_hex(4),
        )
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE crawl_{name} ENCODING 'UTF8' TEMPLATE template0")
        return f"{server}/crawl_{name}"

    def _run(self, program, *words):
        command = [self.programs / program, *words]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)
