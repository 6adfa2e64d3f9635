"""Declarations only: which cases, and why. Each file lists its suites in SUITES."""
