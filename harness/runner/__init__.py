"""Runs scenarios: the child process, its protocol, the checks of each plan, and the pool of live plans."""
