"""Write a file so that no reader, and no crash, can leave or see half of it."""

import os
from pathlib import Path

from netgames.errors import InputError


def write_atomically(path: Path, content: str | bytes) -> None:
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
