import os
import sys

# Else every worker, and each of the many processes that tests start, would compile everything anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
