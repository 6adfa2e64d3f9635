"""The stand-in for the HIP runtime that runs real rocFFT on a CPU, and its installer."""
