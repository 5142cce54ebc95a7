"""Run every benchmark, or those named, each in a process of its own. Keep the machine idle."""

import subprocess
import sys
from pathlib import Path

TOPICS = (
    "stage_games",
    "start_up",
    "learners",
    "solvers",
    "adhoc",
    "deep",
    "analysis",
    "studies",
    "interfaces",
)

if __name__ == "__main__":
    for topic in sys.argv[1:] or TOPICS:
        subprocess.run([sys.executable, Path(__file__).with_name(f"{topic}.py")], check=True)
