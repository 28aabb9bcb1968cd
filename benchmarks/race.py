"""Time whole processes, ours and a peer's in turn, and give the ratio.

Usage: python -m benchmarks.race OURS PEER [--runs N] [--log FILE]

Both are shell commands, in which {run} becomes 1, 2, 3 and so on, to serve as a seed. The log
keeps every line of output with the second at which it came.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, Dict, List


def measure(command: str) -> Dict[str, Any]:
    started = time.perf_counter()
    process = subprocess.Popen(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    lines = [(time.perf_counter() - started, line.rstrip()) for line in process.stdout or ()]
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("\n".join([f"{command} failed:", *(line for _, line in lines[-10:])]))
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "megabytes": usage.ru_maxrss * 1024 / 1e6, "lines": lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours")
    parser.add_argument("peer")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--log", type=Path)
    args = parser.parse_args()

    results: Dict[str, List[Dict[str, Any]]] = {"ours": [], "peer": []}
    for run in range(1, args.runs + 1):
        for side, runs in results.items():
            runs.append(measure(getattr(args, side).replace("{run}", str(run))))
            last = "".join(line for _, line in runs[-1]["lines"][-1:])
            print(f"{side} {runs[-1]['seconds']:7.2f} s  {last[:80]}", flush=True)
    medians = {}
    for side, runs in results.items():
        seconds = [run["seconds"] for run in runs]
        medians[side] = statistics.median(seconds)
        print(
            f"{side}: median {medians[side]:.2f} s ({min(seconds):.2f} to {max(seconds):.2f}), "
            f"peak memory {max(run['megabytes'] for run in runs):.0f} MB"
        )
    print(f"ours / peer: {medians['ours'] / medians['peer']:.3f}")
    if args.log:
        args.log.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
