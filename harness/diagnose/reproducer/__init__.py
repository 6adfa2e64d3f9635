"""Writes a scenario as a standalone program, to attach to a bug report."""

from harness.diagnose.reproducer.source import reproducer_source

__all__ = ["reproducer_source"]
