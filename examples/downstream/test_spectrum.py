import numpy as np

import fftcheck


def test_spectrum(same_bits):
    image = np.random.default_rng(0).random((48, 60), np.float32)
    spectrum = np.fft.rfft2(image, norm="ortho")  # your function goes here
    fftcheck.assert_accurate(spectrum, "rfft2", image, norm="ortho")
    same_bits(spectrum)
