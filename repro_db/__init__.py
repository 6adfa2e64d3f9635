"""The buffer hash, and a SQLite store of fingerprints. Nothing here knows about FFTs.

PYTEST_DONT_REWRITE: pytest would warn that this package was imported before it.
"""

from repro_db.hashing import buffer_hash

__all__ = ["buffer_hash"]
