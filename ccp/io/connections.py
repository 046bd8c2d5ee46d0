"""Connections to a SQLite file or a database URL. Needs the `database` extra."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from ccp.errors import FileError, printable
from ccp.io import files

# Seconds to wait for a server, or for another writer's lock.
PATIENCE = 3

_DRIVERS = dict.fromkeys(["postgres", "postgresql"], "postgresql+psycopg")


class DatabaseError(FileError):
    """The database cannot be reached, or refuses."""


def url_of(place: str) -> sa.URL:
    if not files.is_url(place):
        return sa.URL.create("sqlite", database=place)
    try:
        url = sa.make_url(place)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # After a bare @ in a password, the rest would pass for the host and be shown as such.
    if url is None or (url.password and re.search(r"@.*@|\?.*=.*@", place)):
        raise DatabaseError(
            f"{files.display_name(place)} is not of the form postgresql://USER:PASSWORD@HOST/NAME; "
            "in a name or password, write @ as %40 and ? as %3F"
        )
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def engine_for(place: str) -> sa.Engine:
    url, name = url_of(place), files.display_name(place)
    if url.get_backend_name() == "sqlite":
        uri = f"{Path(url.database or '').resolve().as_uri()}?mode=rw"  # do not make one
        return sa.create_engine(
            url, creator=lambda: sqlite3.connect(uri, PATIENCE, uri=True, check_same_thread=False)
        )
    if is_postgres := url.get_backend_name() == "postgresql":
        limits = {"connect_timeout": str(PATIENCE), "tcp_user_timeout": str(PATIENCE * 1000)}
        url = url.set(query=limits | dict(url.query))
    try:
        return sa.create_engine(url)
    except sa.exc.NoSuchModuleError:
        raise DatabaseError(
            f"cannot read {name}: {url.drivername} is no kind of database; "
            "a table is a file, or a URL such as postgresql://HOST/NAME"
        ) from None
    except ModuleNotFoundError as error:
        package = '".[postgres]"' if is_postgres else error.name
        raise DatabaseError(f"{name} needs a driver; run: pip install {package}") from None


@contextmanager
def faults_of(place: str, doing: str = "read") -> Iterator[None]:
    """The driver's own words, without the statement and its values."""
    try:
        yield
    except sa.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        raise DatabaseError(
            printable(f"cannot {doing} {files.display_name(place)}: {cause}")
        ) from None
