"""fftcheck: accuracy, reproducibility and order checks for FFT libraries.

PYTEST_DONT_REWRITE: pytest would warn that this package was imported before it.
"""

__version__ = "2.0.0"
