#!/usr/bin/env python3
"""Packs a real run or incident as a test fixture, without what identifies its machine."""

import argparse
import io
import re
import struct
import tarfile
from pathlib import Path

# See docs/journal.md.
AREAS_OFFSET, NOTES_OFFSET = 24, 240
GPUS_AREA, STRINGS_AREA = 0, 3
HOST_NOTE = 1
GPU_UUID_OFFSET = 24


def scrub_text(text: bytes) -> bytes:
    """Never makes the text longer."""
    text = re.sub(
        rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", b"00000000-0000-0000-0000-000000000000", text
    )
    return re.sub(rb"(?<![\w.])\.*/[\w./+-]+/([\w.+-]+)", rb"/x/\1", text)


def scrub_journal(original: bytes) -> bytes:
    """Strings and GPUs carry no check, so they can be rewritten in place."""
    data = bytearray(original)
    offset, count, _ = struct.unpack_from("<QII", data, AREAS_OFFSET + 16 * STRINGS_AREA)
    host = struct.unpack_from("<I", data, NOTES_OFFSET + 4 * HOST_NOTE)[0]
    for string in re.finditer(rb"[^\0]+", original[offset : offset + count]):
        clean = b"h" if string.start() == host else scrub_text(string[0])
        data[offset + string.start() : offset + string.end()] = clean.ljust(len(string[0]), b"\0")

    offset, count, stride = struct.unpack_from("<QII", data, AREAS_OFFSET + 16 * GPUS_AREA)
    for at in range(offset + GPU_UUID_OFFSET, offset + count * stride, stride):
        data[at : at + 16] = bytes(16)
    return bytes(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("archive", type=Path, help="ends in .tar.xz")
    options = parser.parse_args()
    with tarfile.open(options.archive, "w:xz") as archive:
        for path in sorted(options.folder.iterdir()):
            scrub = scrub_journal if path.suffix == ".journal" else scrub_text
            data = scrub(path.read_bytes())
            member = tarfile.TarInfo(path.name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


if __name__ == "__main__":
    main()
