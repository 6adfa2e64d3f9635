"""fftcheck: accuracy, reproducibility and order checks for FFT libraries."""

__version__ = "0.1.0"
