"""Getting a file's bytes onto the disk."""

import errno
import fcntl
import os

_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY)


def flush(descriptor: int) -> None:
    """Return once the file or folder would survive a power cut.

    On macOS `fsync` leaves the data in the drive's cache. It is still the best that can be had
    on a file system without F_FULLFSYNC, such as a network share.
    """
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    os.fsync(descriptor)
