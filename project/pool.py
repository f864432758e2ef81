"""PostgreSQL connections for the pool that the site uses under ASGI."""

from typing import Any

from django.db import connections
from psycopg import Connection, OperationalError


class PooledConnection(Connection[Any]):
    """Has the whole pool checked when the pool's own check finds this connection dead.

    After a restart of PostgreSQL all of them are dead. The pool would find that out one by one,
    with a longer pause after each, and keep a request waiting for up to half a minute.
    """

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except OperationalError:
            database: Any = connections["default"]
            database.pool.check()
            raise
