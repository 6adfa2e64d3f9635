"""The buffer hash, and a SQLite store of fingerprints. Nothing here knows about FFTs."""

from repro_db.hashing import buffer_hash

__all__ = ["buffer_hash"]
