"""Defines the versions, conditions and symptoms that several of rocFFT's bugs share."""

from harness.libraries import known_bug
from harness.libraries.known_bug import Versions

PULL = "https://github.com/ROCm/rocm-libraries/pull"
CHANGELOG = "https://github.com/ROCm/rocm-libraries/blob/develop/projects/rocfft/CHANGELOG.md"
DEVELOP = "118943f6"  # This is the newest commit of rocm-libraries that was read. It is work towards rocFFT 1.0.42.

# These checks fail when data is read from the wrong place or written to it. If that place is far enough from the
# buffer, the library dies of a memory fault instead.
MISPLACED = (*known_bug.MISPLACED, "input_preserved")
FAULT = ("SIGSEGV",)  # This is how the emulator on the CPU dies of it.

# AMD's runtime reports a kernel's memory fault in one of these ways. Its other errors, such as an illegal instruction,
# a lack of resources or a reset of the GPU, are no sign of a bad address.
GPU_FAULT = "|".join(
    (
        "Memory access fault by GPU node",  # ROCr prints this for a page fault, and aborts.
        "Memory Fault Error",  # Newer versions of HIP print this for a page fault.
        # A queue's error handler prints these. The second is for an address beyond the largest legal one.
        "HSA_STATUS_ERROR_MEMORY_FAULT",
        "HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION",
        # Where HIP does not abort, every later call returns this error. So does the emulator on CUDA.
        "hipErrorIllegalAddress",
    )
)

# rocFFT may need Bluestein's algorithm for such a length.
BLUESTEIN = "largest prime factor > 13"
# For such a case, rocFFT takes the real numbers in pairs and computes a complex transform of half the length.
EVEN_REAL = "transform = real and last length is even and istride = 1 and ostride = 1"


def rocfft(first: str = "1.0.27", last: str = "1.0.36", fixed_in: str = "") -> Versions:
    """Return a range of rocFFT's versions, called directly or through a wrapper. The default is ROCm 6.1 to 7.2."""
    return Versions(("rocfft", "hipfft", "hipfftw"), first, last, fixed_in)
