"""The rows of a query on a database, through SQLAlchemy.

Nothing is ever committed. As some databases commit certain statements by themselves, only a single
query is sent, and in a read-only transaction where the database has them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from runner.data import cells, limits, names
from runner.data.cells import Column, Text
from runner.data.formats.files import existing
from runner.data.formats.parquet import saved_query
from runner.errors import ConfigError, DataError, import_extra, install_hint, require_password
from runner.passwords import HIDDEN, hide_passwords, passwords_in, user_password

NAME = "the query"

_EXAMPLES = "Write it as postgresql://user:password@host/database or sqlite:///file.db."
_NOT_CODE = re.compile(
    r"""\b[Ee]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|(\$\w*\$).*?\1""",
    re.DOTALL,
)
_ONE_QUERY = re.compile(r"[\s(]*(select|with|values|table|from)\b[^;]*[;\s]*", re.IGNORECASE)
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    **dict.fromkeys(["postgresql", "mysql", "mariadb", "oracle"], "SET TRANSACTION READ ONLY"),
}
_FIRST_ROWS = 16
_BYTES_AT_ONCE = 2**23


def query_of(config: Mapping[str, Any]) -> dict[str, str] | None:
    """The `url`, without its password, and the `sql` of a `dataset` node that has them."""
    url, sql = config.get("url"), config.get("sql")
    if not url and not sql:
        return None
    if not url:
        raise ConfigError("dataset.sql needs a database in dataset.url.", _EXAMPLES)
    if not sql:
        raise ConfigError("dataset.url needs a query.", "Add 'dataset.sql=SELECT * FROM name'.")
    if not re.match(r"[\w+]+://", url):  # Its password couldn't be found, so it isn't shown.
        unset = re.match(r"\$\{oc\.env:(\w+)", url)
        raise _unset(unset[1]) if unset else ConfigError("dataset.url is not a URL.", _EXAMPLES)
    return {"url": hide_passwords(url), "sql": sql}


def _unset(variable: str) -> ConfigError:
    return ConfigError(f"dataset.url needs the environment variable {variable}, which is not set.")


def with_queried_rows(config: Mapping[str, Any], frame: pd.DataFrame | None) -> pd.DataFrame | None:
    """The rows of the node's query. Just `frame` if it has none, or if they are saved in `path`."""
    if not (query := query_of(config)):
        return frame
    path = config.get("path")
    if frame is None and not path:
        return _fetch(config["url"], config["sql"])
    if frame is None and (saved := saved_query(existing(str(path)))):
        if saved == query:
            return None
        raise ConfigError(
            f"{path} holds the rows of another query.", "To run this one, add dataset.path=null."
        )
    raise ConfigError(
        "there is both a table and a query on a database.",
        "Leave the table out, or set dataset.url=null dataset.sql=null.",
    )


def _check_url(url: str) -> None:
    if unset := re.search(r"\$\{oc\.env:(\w+)", url):
        raise _unset(unset[1])
    require_password("dataset.url", url)
    if "@" in user_password(url):  # The rest of the password would be taken for the host.
        raise ConfigError(
            "dataset.url has more than one @.", "Write each as %40, except the one before the host."
        )


def _engine(url: str) -> Any:
    sqlalchemy = import_extra("sqlalchemy", "sql", "dataset.url")
    try:
        address = sqlalchemy.make_url(re.sub("^postgres:", "postgresql:", url))
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise ConfigError("dataset.url is not a URL.", _EXAMPLES) from None
    if address.get_backend_name() == "sqlite" and address.database and "uri" not in address.query:
        # SQLite would make an empty database under a misspelt name.
        address = address.set(database=str(existing(Path(address.database))))
    try:
        return sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    except sqlalchemy.exc.NoSuchModuleError:
        raise ConfigError(
            f'SQLAlchemy knows no database "{address.drivername}".',
            "Check the start of dataset.url, or install that database's SQLAlchemy package.",
        ) from None
    except ImportError as error:
        raise ConfigError(
            f"dataset.url needs the driver {error.name or address.drivername}, "
            "which is not installed.",
            install_hint("sql") if error.name == "psycopg" else "Install it with pip.",
        ) from None


@contextmanager
def _failure_named(what: str, url: str, remedy: str) -> Iterator[None]:
    """Drivers raise errors of any class, which may hold the password. So none is passed on."""
    try:
        yield
    except (ConfigError, DataError, MemoryError):
        raise
    except Exception as error:
        cause = str(getattr(error, "orig", None) or error)
        for password in sorted(passwords_in(url), key=len, reverse=True):
            cause = cause.replace(password, HIDDEN)
        first = names.quoted(cause.strip().partition("\n")[0], 300)[1:-1].rstrip(".")
        raise DataError(f"{what} {hide_passwords(url)}\n  {first}.", remedy) from None


def _fetch(url: str, sql: str) -> pd.DataFrame:
    _check_url(url)
    if not _ONE_QUERY.fullmatch(_NOT_CODE.sub(" ", sql)):
        raise ConfigError(
            "dataset.sql must be a single query, which starts with SELECT or WITH.",
            "For a whole table, write 'dataset.sql=SELECT * FROM name'.",
        )
    with _failure_named("Could not connect to", url, "Check dataset.url."):
        connection = _engine(url).connect()
    failure = _failure_named("The query failed on", url, "Check dataset.sql. It may only read.")
    with limits.enough_memory(NAME), failure, connection:  # Closing it rolls back.
        if read_only := _READ_ONLY.get(connection.dialect.name):
            connection.exec_driver_sql(read_only)
        # Without parameters, % and :name mean nothing to the driver.
        options = {"no_parameters": True, "stream_results": True}
        with connection.exec_driver_sql(sql, execution_options=options) as result:
            return _frame(result)


def _plain(value: Any) -> Any:
    """A decimal as a number, unless that would lose the digits of an identifier."""
    if isinstance(value, Decimal) and abs(number := float(value)) < cells.EXACT_INTEGERS:
        return number
    return bytes(value) if isinstance(value, memoryview) else value


def _column(values: Sequence[Any]) -> Column:
    if {Decimal, memoryview} & set(map(type, values)):
        values = [_plain(value) for value in values]
    return cells.from_values(values)


def _size(column: Column) -> int:
    if not isinstance(column, Text):
        return column.nbytes
    offsets = cells.offsets(column.words)
    return int(column.counts() @ (offsets[1:] - offsets[:-1])) + len(column)


def _frame(result: Any) -> pd.DataFrame:
    """A batch at a time, so that the limits hold before all the rows have come."""
    header, parts = list(result.keys()), []
    rows, size, wanted = 0, 0, _FIRST_ROWS
    while batch := result.fetchmany(wanted):
        limits.check_shape(rows := rows + len(batch), len(header), NAME)
        parts.append([_column(values) for values in zip(*batch, strict=True)])
        limits.check_bytes(size := size + (added := sum(map(_size, parts[-1]))), NAME)
        wanted = min(4 * wanted, _BYTES_AT_ONCE * len(batch) // added + 1, 50_000)
    if not rows:
        raise DataError("The query gave no rows.", "Check dataset.sql.")
    columns = (cells.join([part.pop(0) for part in parts]) for _ in header)
    arrays = [column.strings() if isinstance(column, Text) else column for column in columns]
    return pd.DataFrame(dict(enumerate(arrays)), copy=False).set_axis(header, axis="columns")
