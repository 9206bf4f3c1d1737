"""Run a bash script in which `runner` is forked from the fork server.

Each command still has a process of its own, but finds scikit-learn and pandas imported, which is
most of a short command's time. `command runner` starts the installed program.
"""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from runner.engine.executors import processes

FUNCTION = """
runner() {{
  printf '%s\\0' "$PWD" "$@" >'{files}/call'
  local status
  echo >&{line}
  read -r status <&{line}
  cat '{files}/1'
  cat '{files}/2' >&2
  return "$status"
}}
"""


def run_script(script, folder):
    """Its exit status and its standard error. It stops at the first command that fails."""
    ours, theirs = socket.socketpair()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as files, tempfile.TemporaryFile("w+") as errors, ours:
        with theirs:
            bash = subprocess.Popen(
                ["bash", "-exc", FUNCTION.format(files=files, line=theirs.fileno()) + script],
                cwd=folder,
                env={**os.environ, "PATH": path},
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[theirs.fileno()],
            )
        while ours.recv(1):
            process = processes.context().Process(target=_command, args=(Path(files),))
            processes.start(process)
            process.join()
            ours.sendall(b"%d\n" % (process.exitcode % 256))
        status = bash.wait()
        errors.seek(0)
        return status, errors.read()


def _command(files):
    from runner.cli.main import main

    for stream in (1, 2):
        with (files / str(stream)).open("w") as file:
            os.dup2(file.fileno(), stream)
    folder, *words = (files / "call").read_text("utf-8").split("\0")[:-1]
    os.chdir(folder)
    sys.argv = ["runner", *words]
    sys.exit(main())
