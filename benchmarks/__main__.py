import argparse
import os
import platform

from benchmarks import commands, daemon, promises

BENCHMARKS = {
    "commands": commands.measure,
    "latency": daemon.latency,
    "idle": daemon.idle,
    "promises": promises.measure,
}

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
names = parser.parse_args().names or BENCHMARKS
print(f"{platform.system()}, {os.cpu_count()} cores, CPython {platform.python_version()}")
for name in names:
    print(f"\n{name}")
    BENCHMARKS[name]()
