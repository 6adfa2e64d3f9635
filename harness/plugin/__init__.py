"""Thin pytest hooks."""
