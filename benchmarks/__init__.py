"""Speed and detection, measured side by side. Run one with `python -m benchmarks.NAME`."""
