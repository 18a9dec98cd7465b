"""The folder in which a run keeps its finished folds. Runs of one request share it."""

import hashlib
import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def own_folder(request: str) -> Iterator[Path | None]:
    """Keep folds until the run has ended well, and every other run of the same request too."""
    folder = Path(f".ambilearn-compare-{hashlib.sha256(request.encode()).hexdigest()[:12]}")
    try:
        folder.mkdir(exist_ok=True)
        handle = _hold(folder)
    except OSError as error:
        warnings.warn(
            f"Finished folds cannot be kept in the current folder ({error.strerror}), so this run "
            "cannot be resumed. Name another with --checkpoint.",
            stacklevel=1,
        )
        handle = None
    if handle is None:
        yield None
        return
    try:
        yield folder
    finally:
        in_use = _release(folder, handle)
        with suppress(OSError):
            folder.rmdir()  # if no fold was finished
    if not in_use:
        shutil.rmtree(folder, ignore_errors=True)


# `_release` ends this run's hold, and tells whether another run still has one.
if sys.platform == "win32":

    def _hold(folder: Path) -> int:
        return os.open(folder / "in-use", os.O_RDONLY | os.O_CREAT)

    def _release(folder: Path, handle: int) -> bool:
        os.close(handle)
        try:
            (folder / "in-use").unlink()  # Windows refuses while any process has it open
        except OSError as error:
            return isinstance(error, PermissionError)
        return False

else:
    import fcntl

    def _hold(folder: Path) -> int:
        handle = os.open(folder, os.O_RDONLY)
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(handle, fcntl.LOCK_SH)
        return handle

    def _release(folder: Path, handle: int) -> bool:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        finally:
            os.close(handle)
        return False
