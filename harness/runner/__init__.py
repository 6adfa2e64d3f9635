"""Runs scenarios: the child process, its protocol, the pool of live plans and the journal."""
