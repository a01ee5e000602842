"""A short name for a text. Stored files and the OpenClaw plugin rely on this very one."""

from __future__ import annotations

import hashlib
import os


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
