"""A study's folder: the manifest, and a journal with one line of JSON for each finished cell.

A line counts once its newline is written. So a kill or a full disk can spoil only a last, partial
line, which is ignored and later cut off.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from netgames.core.atomic import write_atomically
from netgames.errors import InputError, StateError
from netgames.experiments.cell import Record
from netgames.experiments.manifest import FORMAT_VERSION, Manifest, conflicts

MANIFEST, JOURNAL, _LOCK = "manifest.json", "cells.jsonl", ".lock"
_SYNC_SECONDS = 1.0


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest: Manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["format_version"]
    except OSError as error:
        raise InputError(f"{folder} holds no results: {MANIFEST}: {error.strerror}.") from None
    except ValueError, KeyError, TypeError:
        raise InputError(
            f"{folder / MANIFEST} is damaged, or is not a netgames manifest."
        ) from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder} has results in format {version}, and this netgames reads format "
            f"{FORMAT_VERSION}. Upgrade netgames."
        )
    return manifest


def read_records(folder: Path) -> list[Record]:
    journal = folder / JOURNAL
    *lines, _partial = journal.read_bytes().split(b"\n") if journal.exists() else [b""]
    records = []
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            records.append({key: record[key] for key in ("key", "values", "curve")})
        except ValueError, KeyError, TypeError:
            raise InputError(
                f"Line {number} of {journal} is damaged. Delete it, and its cell will be run again."
            ) from None
    return records


class Journal:
    """Takes finished cells. Each reaches the system at once, and the disk within about a second."""

    def __init__(self, file: Any, records: list[Record]) -> None:
        self.records = records
        self._file, self._synced = file, time.monotonic()

    def append(self, records: list[Record]) -> None:
        self._file.write("".join(json.dumps(record) + "\n" for record in records).encode())
        self._file.flush()
        self.records += records
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()


@contextmanager
def open_journal(folder: Path, manifest: Manifest) -> Iterator[Journal]:
    """Hold a folder for one study: a new folder, or one with cells of this study alone."""
    _check_is_ours(folder, manifest)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / _LOCK, blocking=False))
        except Timeout:
            raise StateError(f"Another study is writing to {folder} right now.") from None
        _check_is_ours(folder, manifest)  # another may have come and gone meanwhile
        records = read_records(folder)
        write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1))
        file = held.enter_context((folder / JOURNAL).open("ab"))
        file.truncate((folder / JOURNAL).read_bytes().rfind(b"\n") + 1)
        yield Journal(file, records)
        os.fsync(file.fileno())


def _check_is_ours(folder: Path, manifest: Manifest) -> None:
    if not (folder / MANIFEST).exists():
        if any(not path.name.startswith(".") for path in folder.glob("*")):
            raise InputError(f"{folder} holds other files. Choose a new or empty folder.")
        return
    if conflict := next(conflicts(read_manifest(folder), manifest), None):
        raise InputError(
            f"{folder} holds earlier results, and {conflict}. They are untouched. Seeds, tasks and "
            "learners can be added to a folder; for any other change choose a new one."
        )
