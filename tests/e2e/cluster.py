"""A PostgreSQL cluster of the tests' own, in a scratch folder and on a loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

PASSWORD = "okapi-in-the-url"


class Cluster:
    def __init__(self, folder):
        self._folder, self._numbers = folder, count()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(PASSWORD, encoding="utf-8")
        self._run("initdb", "-N", "-EUTF8", "--no-locale", "-Uteam", "-Amd5", "--pwfile=password")

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, template="template0"):
        name = f"memory{next(self._numbers)}"
        query(self._url("postgres"), f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        places = [*Path("/usr/lib/postgresql").glob("*/bin"), os.environ["PATH"]]
        if not (found := shutil.which(program, path=os.pathsep.join(map(str, places)))):
            message = (
                "PostgreSQL is not installed. Install it, as with `apt-get install postgresql`."
            )
            pytest.fail(message, pytrace=False)
        done = subprocess.run(
            [found, "-D", "data", *arguments],
            cwd=self._folder,
            env={"PATH": os.environ["PATH"]},
            user=self._user,
            capture_output=True,
            timeout=120,
        )
        assert done.returncode == 0, done


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as link:
        cursor = link.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def running_cluster():
    # pytest's own scratch folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()
