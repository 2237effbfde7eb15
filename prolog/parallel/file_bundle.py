"""Files that travel with a task, to a machine that does not share the caller's disk."""

import os
import re
import tempfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from prolog.errors import SortalError
from prolog.support.files import FilePath

_SUFFIX = ".bundle"


@dataclass(frozen=True)
class FileBundle:
    """Files are unpacked under their whole paths, so that relative paths between them hold."""

    contents: tuple[tuple[str, bytes], ...]

    @classmethod
    def of(cls, files: Iterable[FilePath]) -> "FileBundle":
        paths = dict.fromkeys(map(whole_path, files))
        try:
            return cls(tuple((path, zlib.compress(Path(path).read_bytes(), 1)) for path in paths))
        except OSError as error:
            raise SortalError(f"cannot be read: {error.strerror}", error.filename) from error

    def unpack(self) -> str:
        """What to put before a `whole_path`. It is in the worker's own temporary folder."""
        try:
            root = os.path.realpath(tempfile.mkdtemp(_SUFFIX))
            for path, packed in self.contents:
                Path(root + path).parent.mkdir(parents=True, exist_ok=True)
                Path(root + path).write_bytes(zlib.decompress(packed))
        except OSError as error:
            cause = f"a worker cannot write the files of its task: {error.strerror}"
            raise SortalError(cause, remedy="Make room in its TMPDIR.") from error
        return root


def with_original_paths(message: str) -> str:
    """A worker's message, naming the user's files and not the unpacked copies."""
    folder = re.escape(os.path.realpath(tempfile.gettempdir()))
    return re.sub(rf"{folder}/\w+{re.escape(_SUFFIX)}", "", message)


def whole_path(path: FilePath) -> str:
    """Without `..`, and with links left as they are, since imports start from a link's folder."""
    return os.path.abspath(path)  # noqa: PTH100
