"""A lock between processes, which the JavaScript client takes in the same way."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import threading
import time
from collections.abc import Iterator

LEASE = 5.0  # seconds for which a dead holder keeps it


def _take(lock: str, name: str) -> bool:
    """JavaScript has no flock, so the lock is a folder that holds one file, which its holder keeps touching.

    The file's name is unique, so whoever removes a dead holder's cannot remove a live one's.
    """
    draft = f"{lock}.{name}"
    os.mkdir(draft, 0o700)
    try:
        os.close(os.open(f"{draft}/{name}", os.O_CREAT, 0o600))
        os.rename(draft, lock)
        return True
    except OSError as error:
        shutil.rmtree(draft)
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
    with contextlib.suppress(FileNotFoundError):
        for holder in os.listdir(lock):
            if abs(time.time() - os.stat(f"{lock}/{holder}").st_mtime) > LEASE:
                os.unlink(f"{lock}/{holder}")
    with contextlib.suppress(OSError):  # it goes only if it is empty
        os.rmdir(lock)
    return False


@contextlib.contextmanager
def _holding(lock: str, name: str) -> Iterator[None]:
    """Keeps a lock that was taken, and frees it."""
    freed = threading.Event()

    def keep() -> None:
        while not freed.wait(LEASE / 5):
            with contextlib.suppress(OSError):
                os.utime(f"{lock}/{name}")

    try:
        threading.Thread(target=keep, daemon=True).start()
        yield
    finally:
        freed.set()
        with contextlib.suppress(OSError):  # another may have it already
            os.unlink(f"{lock}/{name}")
            os.rmdir(lock)
