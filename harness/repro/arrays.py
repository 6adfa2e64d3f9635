"""The rows of the fixture `same_bits`. They have no input, so its two hashes hold the array's type and shape."""

from __future__ import annotations

import zlib

from harness.repro.mismatch import describe_places
from harness.user_data.host_arrays import HostArray
from repro_db.digest import Digest, Fingerprint
from repro_db.hashing import HASH_VERSION
from repro_db.rows import Context

SAME_BITS = "same_bits"


def context_of_arrays(label: str) -> Context:
    """No library or device is part of it: an upgrade that changes the bits is what its users want to hear of."""
    return Context(SAME_BITS, "", "", "", "", "", label, HASH_VERSION, generator_version=0)


def fingerprint_of(array: HostArray) -> Fingerprint:
    shape, words = array.values.shape, array.words()
    form = (zlib.crc32(array.type_name.encode()), zlib.crc32(str(shape).encode()))
    if not words.size:
        return Fingerprint(form, Digest((0, 0), 0, 0, b""))
    rows = shape[0] if len(shape) > 1 else 1
    return Fingerprint(form, Digest.of(words.reshape(rows, -1, words.shape[-1])))


def describe_changed_array(old: Fingerprint, new: Fingerprint) -> str:
    forms = zip(("type", "shape"), old.input_hash, new.input_hash, strict=True)
    if changed := [word for word, before, after in forms if before != after]:
        return f"the array's {' and '.join(changed)} changed"
    return f"the array's bits changed{describe_places(old.output, new.output, ('row', 'rows'))}"
