"""Running code in a Python process of its own."""

import os
import subprocess
import sys


def run(code, **environment):
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.check_output([sys.executable, "-c", code], env=settings, text=True).strip()
