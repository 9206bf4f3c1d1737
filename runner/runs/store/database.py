"""A run's SQLite database: folds, candidates, scores and predictions. It holds no pickles."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from runner.errors import StoreError
from runner.files import plain
from runner.names import with_names
from runner.option import Node, Option, upgraded
from runner.runs.store.arrays import pack, pack_rows, unpack, unpack_rows
from runner.runs.store.disks import is_local
from runner.spec import BLEND_CLASS, FORMAT, Candidate, FoldResult, Prediction, Split, Step

FILE = "store.sqlite"
CLUSTER_SUMMARY = "portrait/{}"
"""The key in `meta` of what the report shows of a candidate's clusters."""
BLEND, COSTS = "blend", "model_costs"
"""The keys in `meta` of how the blend was chosen, and of what final models cost, by their ids."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS arrays (name TEXT PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS splits (
    key TEXT PRIMARY KEY, part TEXT, repeat INTEGER, fold INTEGER, train BLOB, test BLOB);
CREATE TABLE IF NOT EXISTS steps (key TEXT PRIMARY KEY, definition TEXT);
CREATE TABLE IF NOT EXISTS candidates (
    id TEXT PRIMARY KEY, steps TEXT, settings TEXT,
    skipped TEXT, eliminated TEXT, diagnostics TEXT);
CREATE TABLE IF NOT EXISTS results (
    candidate TEXT, split TEXT, scores TEXT, seconds REAL, notes TEXT, facts TEXT, error TEXT,
    PRIMARY KEY (candidate, split));
CREATE TABLE IF NOT EXISTS predictions (
    candidate TEXT, split TEXT, probabilities INTEGER, features INTEGER,
    predicted BLOB, scores BLOB, PRIMARY KEY (candidate, split));
CREATE TABLE IF NOT EXISTS pieces (
    candidate TEXT, split TEXT, field TEXT, number INTEGER, data BLOB,
    PRIMARY KEY (candidate, split, field, number));
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_READER_SECONDS, _WRITER_SECONDS = 60, 600
"""How long each waits for the other, which they do where there is no WAL."""
_PIECE_BYTES = 2**27
"""SQLite takes no row of more than 1e9 bytes, so a longer array goes into `pieces`."""
_json = json.JSONEncoder(default=plain).encode


def check_format(version: Any, folder: Path) -> None:
    if not isinstance(version, int) or version > FORMAT:
        raise StoreError(
            f"{folder} was written in format {version}; this release reads up to {FORMAT}.",
            "Upgrade tabular-runner to open it.",
        )


class Store:
    """One writer, and any number of readers. Each write is a transaction."""

    def __init__(self, folder: Path, write: bool = False) -> None:
        self.folder, self.writes = folder, write
        if not write and not (folder / FILE).is_file():
            raise StoreError(f"can't read {folder / FILE}: there is no such file.")
        with self._guard():
            # By its path, as SQLite takes no URI of a Windows share. Nor is a reader's connection
            # read-only, since it may have to undo the last half of a write that was killed.
            patience = _WRITER_SECONDS if write else _READER_SECONDS
            self._connection = sqlite3.connect((folder / FILE).resolve(), timeout=patience)
            check_format(self._connection.execute("PRAGMA user_version").fetchone()[0], folder)
            if write:
                # Of a new file. With the usual 4 kB, many classes' predictions take twice as long.
                self._connection.execute("PRAGMA page_size = 16384")
                # WAL lets readers and the writer work at once, by memory that one machine shares.
                journal = "WAL" if is_local(folder) else "DELETE"
                self._connection.execute(f"PRAGMA journal_mode = {journal}")
                self._connection.execute("PRAGMA synchronous = NORMAL")
                self._connection.executescript(_SCHEMA)
            else:
                self._connection.execute("PRAGMA query_only = ON")
                self._connection.execute("BEGIN")  # one view, while a run goes on writing

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.writes:
            # One plain file opens from a read-only folder. With a reader at work it stays as it is.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA busy_timeout = 0")
                self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            verb = "write" if self.writes else "read"
            raise StoreError(f"can't {verb} {self.folder / FILE}: {error}.") from error

    def _write(self, *batches: tuple[str, Sequence[Sequence[Any]]]) -> None:
        with self._guard(), self._connection:
            for statement, rows in batches:
                self._connection.executemany(statement, rows)

    def _read(self, query: str, *values: Any) -> list[Any]:
        with self._guard():
            return self._connection.execute(query, values).fetchall()

    @property
    def begun(self) -> bool:
        """False for the database of a run that was killed as it started."""
        return bool(self._read("SELECT 1 FROM sqlite_master")) and self.meta("config") is not None

    def meta(self, key: str, default: Any = None) -> Any:
        rows = self._read("SELECT value FROM meta WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    @property
    def config(self) -> Node | None:
        return json.loads(_upgraded(_json(self.meta("config"))))

    @property
    def metrics(self) -> dict[str, Option]:
        """By name, the ranking metric first."""
        return {option.name: option for option in _options(_json(self.meta("metrics")))}

    def set_meta(self, **values: Any) -> None:
        rows = [(key, _json(value)) for key, value in values.items()]
        self._write(("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows))

    def array(self, name: str) -> np.ndarray | None:
        rows = self._read("SELECT data FROM arrays WHERE name = ?", name)
        return unpack(rows[0][0]) if rows else None

    def set_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        rows = [(name, pack(values)) for name, values in arrays.items()]
        self._write(("INSERT OR REPLACE INTO arrays VALUES (?, ?)", rows))

    def splits(self, part: str) -> list[Split]:
        query = "SELECT train, test, repeat, fold FROM splits WHERE part = ? ORDER BY repeat, fold"
        return [
            Split(unpack_rows(train), unpack_rows(test), repeat, fold, part)
            for train, test, repeat, fold in self._read(query, part)
        ]

    def split_numbers(self, part: str) -> dict[str, tuple[int, int]]:
        """Each split's key, with its repeat and its fold."""
        query = "SELECT key, repeat, fold FROM splits WHERE part = ? ORDER BY repeat, fold"
        return {key: (repeat, fold) for key, repeat, fold in self._read(query, part)}

    def add_splits(self, splits: Sequence[Split]) -> None:
        rows = [
            (s.key, s.part, s.repeat, s.fold, pack_rows(s.train), pack_rows(s.test)) for s in splits
        ]
        self._write(("INSERT OR REPLACE INTO splits VALUES (?, ?, ?, ?, ?, ?)", rows))

    def candidates(self) -> list[Candidate]:
        """In the order in which the sweep named them."""
        steps = {key: _step(text) for key, text in self._read("SELECT key, definition FROM steps")}
        rows = self._read("SELECT id, steps, settings, skipped FROM candidates ORDER BY rowid")
        candidates: dict[str, Candidate] = {}
        for name, keys, settings, skipped in rows:
            own = tuple(steps[key] for key in json.loads(keys))
            ids = own[0].params["members"] if own[0].target == BLEND_CLASS else ()
            members = tuple(candidates[member] for member in ids)
            candidate = Candidate(own, json.loads(settings), skipped, members)
            vars(candidate)["id"] = name  # as it was stored, whatever a later release would hash
            candidates[name] = candidate
        return list(candidates.values())

    def add_candidates(self, candidates: Sequence[Candidate]) -> None:
        """One that is there already keeps its results, and takes the new swept keys."""
        steps = {step.key: step for candidate in candidates for step in candidate.steps}
        definitions = [(key, _definition(step)) for key, step in steps.items()]
        rows = [
            (c.id, json.dumps([step.key for step in c.steps]), json.dumps(c.settings), c.skipped)
            for c in candidates
        ]
        self._write(
            ("INSERT OR IGNORE INTO steps VALUES (?, ?)", definitions),
            (
                "INSERT INTO candidates (id, steps, settings, skipped) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE "
                "SET settings = excluded.settings, skipped = excluded.skipped",
                rows,
            ),
        )

    def eliminated(self) -> dict[str, str]:
        return dict(self._read("SELECT id, eliminated FROM candidates WHERE eliminated NOT NULL"))

    def set_eliminated(self, reasons: Mapping[str, str | None]) -> None:
        rows = [(reason, name) for name, reason in reasons.items()]
        self._write(("UPDATE candidates SET eliminated = ? WHERE id = ?", rows))

    def diagnostics(self) -> dict[str, dict[str, Any]]:
        rows = self._read("SELECT id, diagnostics FROM candidates WHERE diagnostics NOT NULL")
        return {name: json.loads(text) for name, text in rows}

    def set_diagnostics(self, found: Mapping[str, Mapping[str, Any] | None]) -> None:
        rows = [(values and _json(values), name) for name, values in found.items()]
        self._write(("UPDATE candidates SET diagnostics = ? WHERE id = ?", rows))

    def results(self, part: str | None = None, candidate: str = "*") -> list[FoldResult]:
        """Without their predictions."""
        query = "SELECT * FROM results WHERE candidate GLOB ? AND split GLOB ? ORDER BY rowid"
        rows = self._read(query, candidate, f"{part or '*'}/*")
        load = json.loads
        return [
            FoldResult(name, key, load(scores), None, seconds, (*load(notes),), load(facts), error)
            for name, key, scores, seconds, notes, facts, error in rows
        ]

    def failed_candidates(self, only_for_memory: bool) -> list[str]:
        cause = "json_extract(facts, '$.out_of_memory')" if only_for_memory else "error NOT NULL"
        return [
            row[0] for row in self._read(f"SELECT DISTINCT candidate FROM results WHERE {cause}")
        ]

    def forget_failures(self, candidates: Sequence[str]) -> None:
        """To have those fits tried again. The holdout's is made with the saved model."""
        rows, failed = [(name,) for name in candidates], "candidate = ? AND error NOT NULL"
        self._write(
            (
                "DELETE FROM meta WHERE key = 'model' AND json_extract(value, '$.id') IN "
                f"(SELECT candidate FROM results WHERE {failed} AND split GLOB 'holdout/*')",
                rows,
            ),
            (f"DELETE FROM results WHERE {failed}", rows),
        )

    def forget_part(self, part: str) -> None:
        """Of a part that has no test rows, and so no predictions."""
        self._write(("DELETE FROM results WHERE split GLOB ?", [(f"{part}/*",)]))

    def forget_blend(self) -> None:
        """With its scores on folds. Its refits stay on record, as it may come out the same."""
        rows = [(candidate.id,) for candidate in self.candidates() if candidate.members]
        on_folds = "candidate = ? AND split NOT IN ('holdout/1/1', 'all/1/1', 'later/1/1')"
        self._write(
            ("DELETE FROM candidates WHERE id = ?", rows),
            (f"DELETE FROM results WHERE {on_folds}", rows),
            (f"DELETE FROM predictions WHERE {on_folds}", rows),
        )

    def forget_candidates(self, candidates: Sequence[str]) -> None:
        self.forget_results(candidates)
        self._write(("DELETE FROM candidates WHERE id = ?", [(name,) for name in candidates]))

    def forget_results(self, candidates: Sequence[str]) -> None:
        """Also their diagnostics, and the saved model if it is one of theirs."""
        rows = [(name,) for name in candidates]
        self._write(
            ("DELETE FROM results WHERE candidate = ?", rows),
            ("DELETE FROM predictions WHERE candidate = ?", rows),
            ("DELETE FROM pieces WHERE candidate = ?", rows),
            ("UPDATE candidates SET diagnostics = NULL WHERE id = ?", rows),
            ("DELETE FROM meta WHERE key = 'model' AND json_extract(value, '$.id') = ?", rows),
        )

    def predictions(self, candidate: str, part: str) -> dict[str, Prediction]:
        """By the key of their split, for the rows of its `test`."""
        query = "SELECT * FROM predictions WHERE candidate = ? AND split GLOB ?"
        return {
            split: Prediction(
                self._unpacked(values, candidate, split, "predicted"),
                scores and self._unpacked(scores, candidate, split, "scores"),
                bool(probabilities),
                features,
            )
            for _, split, probabilities, features, values, scores in self._read(
                query, candidate, f"{part}/*"
            )
        }

    def _unpacked(self, cell: bytes | int, *key: str) -> np.ndarray:
        """A cell holds the array, or else the number of its pieces."""
        if isinstance(cell, bytes):
            return unpack(cell)
        query = "SELECT data FROM pieces WHERE (candidate, split, field) = (?, ?, ?) AND number < ?"
        return unpack(
            b"".join(row[0] for row in self._read(f"{query} ORDER BY number", *key, cell))
        )

    def add_results(self, results: Sequence[FoldResult]) -> None:
        rows, predictions, pieces = [], [], list[tuple[Any, ...]]()

        def cell(values: np.ndarray | None, *key: str) -> bytes | int | None:
            data = None if values is None else pack(values)
            if data is None or len(data) <= _PIECE_BYTES:
                return data
            view, starts = memoryview(data), range(0, len(data), _PIECE_BYTES)
            pieces.extend((*key, n, view[at : at + _PIECE_BYTES]) for n, at in enumerate(starts))
            return len(starts)

        for r in results:
            scores, notes, facts = map(_json, (r.scores, r.notes, r.facts))
            rows.append((r.candidate, r.split, scores, r.seconds, notes, facts, r.error))
            if (p := r.prediction) is not None:
                key = r.candidate, r.split
                arrays = cell(p.values, *key, "predicted"), cell(p.scores, *key, "scores")
                predictions.append((*key, p.probabilities, p.features, *arrays))
        self._write(
            ("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)", rows),
            ("INSERT OR REPLACE INTO predictions VALUES (?, ?, ?, ?, ?, ?)", predictions),
            ("INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?, ?)", pieces),
        )


@lru_cache(maxsize=4)
def _upgraded(stored: str) -> str:
    """As text, so that each reader gets a config of its own."""
    return _json(upgraded(json.loads(stored)))


@lru_cache(maxsize=32)
def _options(stored: str) -> tuple[Option, ...]:
    """Every table of a run asks for its metrics, and checking them is slow."""
    return tuple(map(Option.parse, upgraded(json.loads(stored))))


def _definition(step: Step) -> str:
    values = {each.name: getattr(step, each.name) for each in fields(step)}
    return json.dumps({**values, "meta": step.meta.as_dict()}, default=sorted)


@lru_cache(4096)
def _step(text: str) -> Step:
    values = json.loads(text)
    option = Option.parse(upgraded({"_target_": values["target"], "_meta_": values["meta"]}))
    values |= {"target": option.target, "meta": option.meta, "params": with_names(values["params"])}
    return Step(**values | {"defaulted": frozenset(values["defaulted"])})
