"""A PostgreSQL server of the tests' own, on loopback."""

import glob
import itertools
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from tests.support.home import free_port, wait_for
from tests.support.programs import require_program

# Debian keeps the server's programs off the PATH.
_FOLDERS = [*sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True), *os.get_exec_path()]
POSTGRES = shutil.which("postgres", path=os.pathsep.join(_FOLDERS))


class Postgres:
    def __init__(self):
        self.password = secrets.token_hex(12)
        self.port = free_port()
        self._numbers = itertools.count()

    def url(self, name="postgres"):
        return f"postgresql://forum:{self.password}@127.0.0.1:{self.port}/{name}"

    def run(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self):
        name = f"forum_{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name}")
        return self.url(name)

    def is_ready(self):
        with suppress(psycopg.OperationalError):
            return self.run("SELECT 1")


@contextmanager
def running_postgres(durable=False):
    server = Postgres()
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        options = {"cwd": folder, "env": {"LC_ALL": "C", "PATH": os.defpath}}
        Path(folder, "password").write_text(server.password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, f"{folder}/password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        initdb = Path(POSTGRES).resolve().with_name("initdb")
        setup = "-D data -U forum -A scram-sha-256 --pwfile password -E UTF8 --no-sync"
        subprocess.run([initdb, *setup.split()], check=True, stdout=subprocess.DEVNULL, **options)
        start = (
            f"-D data -h 127.0.0.1 -p {server.port} --unix_socket_directories= --fsync={durable}"
        )
        log = Path(folder, "log")
        with log.open("wb") as output:
            process = subprocess.Popen([POSTGRES, *start.split()], stderr=output, **options)
        try:
            wait_for(lambda: process.poll() is not None or server.is_ready(), timeout=60)
            assert process.poll() is None, log.read_text()
            yield server
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()


@pytest.fixture(scope="session")
def postgres():
    require_program(POSTGRES, "PostgreSQL")
    with running_postgres() as server:
        yield server
