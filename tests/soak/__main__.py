"""`make soak`. Given an `evidence.json`, it only judges that."""

import json
import os
import signal
import sys
import tempfile
from pathlib import Path

from tests.conftest import OUTSIDE_INFLUENCES
from tests.soak.checks import problems
from tests.soak.evidence import Evidence
from tests.soak.soak import Soak
from tests.soak.summary import summary


def soak():
    for name in os.environ:
        if name.startswith(OUTSIDE_INFLUENCES):
            del os.environ[name]
    folder = Path(tempfile.mkdtemp(prefix="soak-")).resolve()
    print(f"The evidence is kept in {folder}", flush=True)
    seed, count = int(os.environ.get("SOAK_SEED", 1)), int(os.environ.get("SOAK_TASKS", 1000))
    running = Soak(folder, seed, count)
    signal.signal(signal.SIGTERM, lambda *_: running.wind_up())
    return running.run()


evidence = Evidence(**json.loads(Path(sys.argv[1]).read_bytes())) if sys.argv[1:] else soak()
print(summary(evidence))
sys.exit(any(problems(evidence).values()))
