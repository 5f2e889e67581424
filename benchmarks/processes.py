"""The cost of a whole process, from start to finish."""

import os
import subprocess
import sys
import time

# An installed package has its bytecode at hand, and so should this checkout.
AS_INSTALLED = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
REPORT_PEAK = (
    "from benchmarks.measure import peak_megabytes; import sys; "
    "print(peak_megabytes(), file=sys.stderr)"
)


def run(code, python=sys.executable, runs=1):
    """The median seconds, the peak megabytes and what it printed."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(
            [python, "-c", f"{code}\n{REPORT_PEAK}"],
            env=AS_INSTALLED,
            capture_output=True,
            text=True,
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode:
            raise RuntimeError(done.stderr)
    return sorted(seconds)[runs // 2], float(done.stderr.split()[-1]), done.stdout


def command(*words, runs=1):
    words = list(map(str, words))
    code = f"import sys, lowdim.cli\nsys.argv[1:] = {words!r}\nassert lowdim.cli.command() == 0"
    return run(code, runs=runs)


def timed(function, runs=3):
    """The median seconds, in this process, and the last result."""
    seconds = []
    for _ in range(runs):
        result, start = None, time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[runs // 2], result
