"""Opening a zip file that someone else made."""

import zipfile
import zlib
from pathlib import Path
from typing import IO

# What reading a damaged one raises. RuntimeError is for a password, ValueError for a bad name or offset.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    """A zip file in which `read(n)` unpacks about n bytes, and no member yields more than its stated size.

    zipfile unpacks bzip2 and LZMA without such a bound: a kilobyte can fill the memory in one step.
    """
    archive = zipfile.ZipFile(file)
    if {member.compress_type for member in archive.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        archive.close()
        raise zipfile.BadZipFile("it is packed by another method than deflate")
    return archive


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())
