"""Run someone's script, unedited, in a process and a folder of its own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Optional

from resnet_core.fidelity import trace

ROOT = Path(__file__).parents[2]
START = (
    "import sys; sys.path[0] = sys.argv.pop(1); "
    "from resnet_core.fidelity.harness import main; main()"
)


class Script:
    """The process runs beside our own training. `harness.py` is what runs inside it."""

    def __init__(
        self, path: Path, scratch: Path, seed: int, steps: int, threads: int, timeout: float
    ) -> None:
        self.scratch, self.timeout = scratch, timeout
        self.hung = False
        (scratch / "work").mkdir()
        # Loading TensorFlow is not the script's time, so the clock starts a minute ahead.
        (scratch / "heartbeat").touch()
        os.utime(scratch / "heartbeat", (time.time() + 60,) * 2)
        arguments = map(str, (ROOT, path.resolve(), scratch, seed, steps, threads))
        with (scratch / "errors").open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-B", "-c", START, *arguments],
                cwd=scratch / "work",
                env={
                    **os.environ,
                    "TF_CPP_MIN_LOG_LEVEL": "3",
                    "TF_OVERRIDE_GLOBAL_THREADPOOL": "true",
                },
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,  # so that closing it ends its own children too
            )

    def is_running(self) -> bool:
        """Whether it still runs. One that has made no step for too long is stopped here."""
        idle = time.time() - (self.scratch / "heartbeat").stat().st_mtime
        if self.process.poll() is None and idle > self.timeout:
            self.hung = True
            self.process.send_signal(signal.SIGUSR1)  # makes it print where it is
            time.sleep(0.5)
            self.close()
        return self.process.poll() is None

    def wait(self) -> None:
        while self.is_running():
            time.sleep(0.05)

    def trace(self) -> trace.Trace:
        path = self.scratch / "trace.npz"
        return trace.load(path) if path.exists() else trace.new_trace()

    def problem(self) -> Optional[str]:
        """Why it didn't finish, with the end of its error output."""
        if not self.hung and self.process.returncode == 0:
            return None
        lines = (self.scratch / "errors").read_text(errors="replace").strip().splitlines()
        if self.hung:
            what = f"made no step for {self.timeout:g} s and was stopped (see --timeout). It was at"
            lines = [line for line in lines if "File " in line and "/fidelity/" not in line][:6]
        else:
            what = f"failed with exit status {self.process.returncode}"
        return "\n".join([f"The script {what}:", *(f"    {line[:200]}" for line in lines[-12:])])

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
