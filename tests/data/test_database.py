"""A query on SQLite, and on a PostgreSQL server of the test's own, on a socket in its folder."""

import os
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml

import runner
from runner.cli.main import main
from runner.data import limits
from runner.data.load import load
from runner.errors import ConfigError, DataError, RunnerError

sqlalchemy = pytest.importorskip("sqlalchemy")

PASSWORD = "tiger:Lily/77@Zq"
WRITTEN = quote(PASSWORD, safe="")
SQL = "SELECT x, town, y FROM people WHERE town LIKE '%n%' AND town <> ':a; b' ORDER BY n; -- all"
QUICK = {"model": "logistic", "executor.workers": 1}
X = np.random.default_rng(0).normal(size=(2, 60)).round(3)
TABLE = pd.DataFrame(
    {"x": X[0], "town": np.tile(["Bonn", "Köln"], 30), "y": np.where(X.sum(0) > 0, "yes", "no")}
)


def fill(url):
    engine = sqlalchemy.create_engine(url)
    TABLE.to_sql("people", engine, index_label="n")
    engine.dispose()
    return url


@pytest.fixture
def sqlite(tmp_path):
    return fill(f"sqlite:///{tmp_path / 'people.db'}")


def postgres_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL's server is not installed (apt-get install postgresql)")
    return found[-1].resolve().parent


@pytest.fixture(scope="module")
def postgres():
    pytest.importorskip("psycopg")
    programs = postgres_programs()
    # Not pytest's folder: its path may be too long for a socket, and only its owner can enter it.
    with tempfile.TemporaryDirectory() as folder:
        how = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            how |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        login = ["-U", "ada", "-A", "scram-sha-256", "--pwfile=password"]
        subprocess.run(
            [programs / "initdb", "-D", "data", "-N", "-E", "UTF8", "--locale=C", *login], **how
        )
        control = [programs / "pg_ctl", "-D", "data", "-w"]
        options = f"-c listen_addresses= -c fsync=off -c timezone=UTC -k {folder}"
        subprocess.run([*control, "-l", "log", "-o", options, "start"], **how)
        try:
            yield fill(f"postgresql://ada:{WRITTEN}@/postgres?host={folder}")
        finally:
            subprocess.run([*control, "-m", "immediate", "stop"], **how)


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


def frame_of(url, sql):
    return load({"url": url, "sql": sql}, need_target=False).frame


def test_a_query_gives_its_rows(url):
    dataset, expected = load({"url": url, "sql": SQL, "target": "y"}), load({"target": "y"}, TABLE)
    pd.testing.assert_frame_equal(dataset.frame, expected.frame)
    assert dataset.notes[0].startswith("Read the query: 60 rows")


def test_the_types_of_postgres(postgres):
    sql = """SELECT * FROM (VALUES
        (1.234::numeric, true, date '9999-12-31', timestamp '2024-01-31 08:30', 9007199254740993),
        (NULL, NULL, NULL, NULL, NULL),
        (20, false, date '2024-02-29', timestamp '2024-02-01', 5)) AS t (a, b, c, d, e)"""
    frame = frame_of(postgres, sql)
    first = [1.234, "True", pd.Timestamp("9999-12-31"), pd.Timestamp("2024-01-31 08:30")]
    assert frame.iloc[0].tolist() == [*first, "9007199254740993"]
    assert frame.iloc[1].isna().all()


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM people",
        "DROP TABLE people",
        "SELECT 1; COMMIT; DROP TABLE people",
        "WITH gone AS (DELETE FROM people RETURNING *) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM people RETURNING *",
        "SELECT * INTO more FROM people",
    ],
)
def test_a_query_changes_nothing(url, sql):
    with pytest.raises(RunnerError, match="single query|may only read"):
        frame_of(url, sql)
    assert len(frame_of(url, SQL)) == 60
    with pytest.raises(DataError, match="more"):
        frame_of(url, "SELECT * FROM more")


def test_limits_stop_a_query_without_end(url, monkeypatch):
    endless = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT {} FROM t"
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    monkeypatch.setattr(limits, "MAX_BYTES", 500_000)
    with pytest.raises(DataError, match="10,000 cells"):
        frame_of(url, endless.format("n"))
    with pytest.raises(DataError, match="GiB"):
        frame_of(url, endless.format(f"'{'z' * 1000}'"))


def test_a_run_needs_the_database_only_once(sqlite, tmp_path):
    keys = {"dataset.url": sqlite, "dataset.sql": SQL, "target": "y", "report": False}
    run = runner.run(keys, QUICK, progress=False, output_dir=tmp_path / "run")
    saved = yaml.safe_load((run.folder / "config.yaml").read_text())["dataset"]
    assert (saved["url"], saved["sql"], saved["path"]) == (sqlite, SQL, "data.parquet")

    with closing(sqlite3.connect(tmp_path / "people.db")) as connection, connection:
        connection.execute("DELETE FROM people WHERE n < 10")
    fresh = runner.reproduce(run, "dataset.path=null", output_dir=tmp_path / "new", progress=False)
    assert fresh.data_changed and fresh.run.manifest["data"]["rows"] == 50
    with pytest.raises(ConfigError, match="another query"):
        runner.reproduce(run, dataset__sql="SELECT * FROM people")

    (tmp_path / "people.db").unlink()
    assert len(runner.resume(run, "model.C=0.1", progress=False).results) == 2
    again = runner.reproduce(run, output_dir=tmp_path / "again", progress=False)
    assert again.matches and again.compared and not again.changes
    assert (again.run.folder / "data.parquet").is_file()
    diagnosis = runner.diagnose(run, output_dir=tmp_path / "diagnosis", report=False)
    assert "48 training rows" in diagnosis.notes[0]
    assert len(runner.predict(run, TABLE)) == 60
    assert len(runner.compare(run).table) == 2


def assert_no_password(folder, *texts):
    files = [path for path in folder.rglob("*") if path.is_file()]
    for content in [*(path.read_bytes() for path in files), *(text.encode() for text in texts)]:
        assert b"tiger" not in content and b"Lily" not in content
    for path in folder.rglob("data.parquet"):
        assert "tiger" not in str(pq.read_schema(path).metadata)


def ways_to_give(url):
    in_query = url.replace(f":{WRITTEN}", "") + f"&password={WRITTEN}"
    return {
        "typed": [f"dataset.url={url}"],
        "query string": [f"dataset.url={in_query}"],
        "variable": ["dataset.url=" + url.replace(WRITTEN, "${oc.env:DB_PASSWORD}")],
        "whole variable": ["dataset.url=${oc.env:DB_URL}"],
        "own key": [f"+pw={WRITTEN}", "dataset.url=" + url.replace(WRITTEN, "${pw}")],
        "swept": ["-m", f"dataset.url=choice('{url}','{in_query}')"],
    }


@pytest.mark.parametrize("way", ways_to_give(""))
def test_no_password_in_a_run(postgres, tmp_path, monkeypatch, capfd, way):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DB_PASSWORD", WRITTEN)
    monkeypatch.setenv("DB_URL", postgres)
    words = [*ways_to_give(postgres)[way], f"dataset.sql={SQL}", "dataset.target=y"]
    words += ["model=logistic", "executor.workers=1"]
    if way == "typed":
        pytest.importorskip("mlflow")
    more = ["tracker=mlflow", "tracker.uri=tracked"] if way == "typed" else ["report=false"]
    assert main([*words, *more, "output_dir=run"]) == 0
    assert main([*words, "--cfg", "job"]) == main(["plan", *words]) == 0
    if way == "typed":
        assert (tmp_path / "run" / "report.html").exists()
        assert b"ada:***@" in (tmp_path / "tracked" / "mlflow.db").read_bytes()
        assert main(["resume", "run", words[0], "tracker=none", "report=false"]) == 0
        assert main(["reproduce", "run", words[0], "dataset.path=null", "report=false"]) == 0
        assert main(["reproduce", "run", "dataset.path=null"]) == 2
    assert_no_password(tmp_path, *capfd.readouterr())


@pytest.mark.parametrize(
    "command",
    [
        ["profile", "dataset.target=y"],
        ["diagnose", "formula=x ~ town", "report=false"],
        ["hypothesis", "test=welch", "test.value=x", "test.by=town", "report=false"],
    ],
    ids=lambda command: command[0],
)
def test_the_other_commands(url, tmp_path, monkeypatch, capfd, command):
    monkeypatch.chdir(tmp_path)
    skewed = "SELECT x, town, y, x * x * x * x AS far, 1 AS same FROM people"
    assert main([*command, f"dataset.url={url}", f"dataset.sql={skewed}", "output_dir=done"]) == 0
    (tmp_path / "people.db").unlink(missing_ok=True)
    assert main(["reproduce", "done", "output_dir=again", "report=false"]) == 0
    for path in (tmp_path / "done").glob("*.csv"):
        assert path.read_text() == (tmp_path / "again" / path.name).read_text()
    assert_no_password(tmp_path, *capfd.readouterr())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda url: url.replace("77", "78"), "password authentication failed"),
        (lambda url: url.replace("/postgres?", "/other?"), '"other" does not exist'),
        (lambda url: url.replace(WRITTEN, PASSWORD), "%40"),
        (lambda url: url.replace("postgresql", "progress"), 'no database "progress"'),
        (lambda url: url.replace("://", ":/"), "not a URL"),
        (lambda url: url.replace("@/", "@:port/"), "not a URL"),
        (lambda url: url.replace(WRITTEN, "${oc.env:NOT_SET}"), "variable NOT_SET"),
        (lambda url: "${oc.env:NOT_SET}", "variable NOT_SET"),
    ],
    ids=range(8),
)
def test_no_password_in_an_error(postgres, tmp_path, change, message):
    with pytest.raises(RunnerError, match=message) as caught:
        runner.plan(dataset__url=change(postgres), dataset__sql=SQL, target="y")
    assert_no_password(tmp_path, *traceback.format_exception(caught.value))


def test_no_password_in_a_mistyped_command(postgres, tmp_path, capfd):
    for words in ([postgres], [f"dataset.path={postgres}"], [f"--url={postgres}"]):
        assert main(words) == 2
    assert_no_password(tmp_path, *capfd.readouterr())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"dataset.sql": None}, "needs a query"),
        ({"dataset.url": None}, "needs a database"),
        ({"dataset.sql": "people"}, r"SELECT \* FROM name"),
        ({"dataset.sql": "SELECT * FROM peple"}, "no such table: peple"),
        ({"dataset.sql": "SELECT * FROM people WHERE n < 0"}, "no rows"),
        ({"dataset.sql": "SELECT x, y, y FROM people"}, 'more than one column named "y"'),
        ({"dataset.url": "sqlite:///peple.db"}, 'Did you mean "people.db"'),
        ({"dataset.path": "people.db"}, "both a table and a query"),
        ({"dataset": "iris"}, "built in"),
    ],
)
def test_a_mistake_is_named(sqlite, tmp_path, monkeypatch, keys, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RunnerError, match=message):
        runner.plan({"dataset.url": sqlite, "dataset.sql": SQL, "target": "y"} | keys)
    assert [path.name for path in tmp_path.iterdir()] == ["people.db"]
