import argparse
import os
import platform
from pathlib import Path

from benchmarks import chart, commands, cost, daemon, forum, openclaw, promises, race, relay

BENCHMARKS = {
    "commands": commands.measure,
    "race": race.measure,
    "fleet": daemon.fleet,
    "endurance": daemon.endurance,
    "status": commands.status,
    "relay": relay.measure,
    "forum": forum.measure,
    "promises": promises.measure,
}
# These need Node and what `make test-openclaw` installs.
ON_REQUEST = {"openclaw": openclaw.measure, "idle": openclaw.idle_fleet, "cost": cost.measure}
CHARTED = {
    "commands": "One command, as a whole process",
    "race": "From starting to add a task to our brief, or the peer's job, when idle",
}

known = BENCHMARKS | ON_REQUEST
parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument(
    "names", nargs="*", help=f"of {', '.join(known)}; by default all but the last three"
)
parser.add_argument("--chart", type=Path, metavar="FILE", help="draw commands and race as SVG")
args = parser.parse_args()
print(f"{platform.system()}, {os.cpu_count()} cores, CPython {platform.python_version()}")
results = {}
for name in args.names or BENCHMARKS:
    print(f"\n{name}", flush=True)
    results[name] = known[name]()
if args.chart:
    args.chart.write_text(chart.draw({t: results[n] for n, t in CHARTED.items() if n in results}))
