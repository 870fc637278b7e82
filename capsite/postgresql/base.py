"""Django's PostgreSQL backend, with prepared statements, and made to give up on a server that has frozen.

A frozen server keeps its connections open, so a query would wait for ever. A time limit on queries would also end the
ones that are only slow. So a query that has heard nothing for a while tries a second connection, and fails only if
that gets no answer either.
"""

import selectors
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import psycopg
from django.db import NotSupportedError
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from psycopg.errors import ConnectionTimeout

CHECK_AFTER_SECONDS = 3
FAIL_FAST_SECONDS = 2
# The keepalives end a connection whose host has vanished, even if another host has taken over its address.
DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}

Steps = Generator[Any, Any, Any]


class DatabaseWrapper(base.DatabaseWrapper):
    """A PostgreSQL connection whose queries fail once the server has stopped answering."""

    # All threads share this, so that queued requests do not each wait for a timeout of their own.
    frozen_until = 0.0
    has_pooler = False

    def get_connection_params(self) -> dict[str, Any]:
        return {**DEFAULTS, **super().get_connection_params()}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = self._connect_or_give_up(partial(super().get_new_connection, conn_params))
        connection.wait = partial(self._wait, connection)  # psycopg does all its waiting for the server in this method.
        return connection

    def init_connection_state(self) -> None:
        """Set up a new connection, and detect whether it goes through a pooler such as PgBouncer.

        A pooler reports a made-up process ID when the client connects, which differs from the one that SQL returns.
        """
        super().init_connection_state()
        [process_id] = self.connection.execute("SELECT pg_backend_pid()").fetchone()
        self.has_pooler = process_id != self.connection.info.backend_pid

    @contextmanager
    def prepared_cursor(self) -> Iterator[CursorWrapper]:
        """Return a cursor whose statements the server parses and plans once, and then keeps.

        That saves a third of the server's time. A pooler may hand each transaction to another of the server's
        processes, which would not know the statement, so there this is an ordinary cursor.
        """
        with self.cursor() as cursor:
            if not self.has_pooler:
                cursor.cursor = psycopg.Cursor(self.connection)
                cursor.connection.prepare_threshold = 0
            try:
                yield cursor
            except NotSupportedError:
                self.close()  # A migration has changed a column's type, so the kept statement would fail for good.
                raise
            finally:
                # Otherwise psycopg would remember the last ordinary queries too, with all of their data.
                cursor.connection.prepare_threshold = None

    def is_usable(self) -> bool:
        """Return whether the connection works. Django asks before each job, so a sound one is spared a round trip.

        An idle connection's socket has something to read only if the server, or a keepalive, has ended it.
        """
        if self.connection and not self.connection.closed and not self.errors_occurred:
            with selectors.DefaultSelector() as selector:
                selector.register(self.connection, selectors.EVENT_READ)
                if not selector.select(timeout=0):
                    return True
        return super().is_usable()

    def _connect_or_give_up(self, connect: Callable[[], Any]) -> Any:
        """Return a new connection, or fail at once if an attempt has just timed out."""
        if time.monotonic() < DatabaseWrapper.frozen_until:
            raise ConnectionTimeout("the server does not answer")
        try:
            return connect()
        except ConnectionTimeout:
            DatabaseWrapper.frozen_until = time.monotonic() + FAIL_FAST_SECONDS
            raise

    def _wait(self, connection: psycopg.Connection[Any], steps: Steps, *args: Any, **kwargs: Any) -> Any:
        """Run one exchange with the server, and close the connection if the server has frozen."""
        try:
            return psycopg.Connection.wait(connection, self._watch(steps), *args, **kwargs)
        except ConnectionTimeout:
            connection.close()
            raise

    def _watch(self, steps: Steps) -> Steps:
        """Pass on the steps of an exchange. While the socket is silent, psycopg resumes this ten times a second."""
        ready = None
        heard_at = time.monotonic()
        while True:
            try:
                wanted = steps.send(ready)
            except StopIteration as end:
                return end.value
            ready = yield wanted
            if ready:
                heard_at = time.monotonic()
            elif time.monotonic() > heard_at + CHECK_AFTER_SECONDS:
                self._check_server()
                heard_at = time.monotonic()

    def _check_server(self) -> None:
        """Raise ConnectionTimeout if the server does not answer a new connection."""
        try:
            self._connect_or_give_up(partial(psycopg.connect, **self.get_connection_params())).close()
        except ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            pass  # A refusal, such as "too many clients", is an answer.
