"""The folder in which `compare` keeps its finished folds. Runs of one request share it."""

import hashlib
import shutil
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def own_folder(request: str) -> Iterator[Path | None]:
    """Keep folds until the run has ended well, and every other run of the same request too."""
    from filelock import FileLock, Timeout

    folder = Path(f".ambilearn-compare-{hashlib.sha256(request.encode()).hexdigest()[:12]}")
    lock = FileLock(folder / f"{uuid.uuid4().hex}.lock")
    try:
        folder.mkdir(exist_ok=True)
        with suppress(NotImplementedError):  # some network file systems have no locks
            lock.acquire()
    except OSError as error:
        warnings.warn(
            f"Finished folds cannot be kept in the current folder ({error.strerror}), so this run "
            "cannot be resumed. Name another with --checkpoint.",
            stacklevel=1,
        )
        yield None
        return
    try:
        yield folder
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            folder.rmdir()  # if no fold was finished
    with suppress(Timeout):  # another run still holds its lock
        for other in folder.glob("*.lock"):
            with suppress(NotImplementedError), FileLock(other, timeout=0):
                pass
        shutil.rmtree(folder, ignore_errors=True)
