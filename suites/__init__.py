"""Declarations only: which cases, and why. Each file lists its suites in SUITES.

PYTEST_DONT_REWRITE: pytest would warn that this package was imported before it.
"""
