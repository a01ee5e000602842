import argparse
import os
import platform

from benchmarks import commands, daemon, forum, openclaw, promises

BENCHMARKS = {
    "commands": commands.measure,
    "latency": daemon.latency,
    "idle": daemon.idle,
    "promises": promises.measure,
    "forum": forum.measure,
}
# This needs Node and what `make test-openclaw` installs.
ON_REQUEST = {"openclaw": openclaw.measure}

known = BENCHMARKS | ON_REQUEST
parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument(
    "names", nargs="*", help=f"any of {', '.join(known)} (default: all but the last)"
)
names = parser.parse_args().names or BENCHMARKS
print(f"{platform.system()}, {os.cpu_count()} cores, CPython {platform.python_version()}")
for name in names:
    print(f"\n{name}")
    known[name]()
