"""An exported folder as an MLflow model, served on this machine's loopback address."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def post(churn, tmp_path_factory):
    pytest.importorskip("mlflow")
    home = tmp_path_factory.mktemp("server")
    (home / "uvicorn").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m uvicorn "$@"\n')
    (home / "uvicorn").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = f"-m mlflow models serve --env-manager local --host 127.0.0.1 --port {port}".split()
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, *words, "-m", churn.folder],
            cwd=home,
            env={"PATH": f"{home}:{os.environ['PATH']}", "MLFLOW_DISABLE_TELEMETRY": "true"},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

    def call(body, kind="application/json"):
        while server.poll() is None:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
            try:
                connection.request("POST", "/invocations", body, {"Content-Type": kind})
                return json.load(connection.getresponse())
            except ConnectionRefusedError:
                time.sleep(0.2)
            finally:
                connection.close()
        pytest.fail((home / "log").read_text())

    yield call
    if server.poll() is None:
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()


def test_a_served_model_gives_the_same_numbers(churn, post):
    def check(answer, rows=slice(None)):
        expected = churn.expected.drop(columns="customer")[rows].reset_index(drop=True)
        assert "predictions" in answer, answer
        pd.testing.assert_frame_equal(pd.DataFrame(answer["predictions"]), expected, rtol=1e-12)

    check(post(churn.new.read_bytes(), "text/csv"))
    texts = {"code": str, "joined": str}
    frame = pd.read_csv(churn.new, dtype=texts, keep_default_na=False, na_values=[""])
    assert frame.isna().any().any() and frame["count"].dtype == int
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    check(post(json.dumps({"dataframe_records": records})))
    split = {"columns": list(frame), "data": [list(row.values()) for row in records]}
    check(post(json.dumps({"dataframe_split": split})))
    for at in {0, *frame.index[frame.isna().any(axis=1)]}:
        check(post(json.dumps({"dataframe_records": [records[at]]})), slice(at, at + 1))
    check(post(json.dumps({"inputs": {k: [row[k] for row in records] for k in frame}})))
    wrong = post(json.dumps({"dataframe_records": [records[0] | {"size": "large"}]}))
    assert wrong["error_code"] == "INVALID_PARAMETER_VALUE"
    assert "where a number is expected" in wrong["message"]
