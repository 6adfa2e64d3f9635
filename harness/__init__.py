"""fftcheck: accuracy, reproducibility and order checks for FFT libraries."""

__version__ = "1.1.0"
