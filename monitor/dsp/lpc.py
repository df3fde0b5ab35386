"""Linear prediction and its cepstrum (LPCC)."""

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, summing_kernel
from monitor.dsp.mfcc import count_frames


def lpcc(samples: Floats, frame_length: int, hop_length: int, order: int, preemphasis: float) -> Floats:
    """(frames, order): coefficients 1 to `order` of each whole Hamming frame, by the autocorrelation method.

    Lengths count samples. Silence gives zeros.
    """
    emphasised = np.append(samples[:1], samples[1:] - preemphasis * samples[:-1])
    n_frames = count_frames(len(samples), frame_length, hop_length)
    out = np.zeros((n_frames, order), np.float32)
    _lpcc(emphasised.astype(np.float64), np.hamming(frame_length), hop_length, out)
    return out


@helper
def levinson(autocorrelation: Doubles, predictor: Doubles) -> bool:
    """Write the weights that predict a sample to predictor[1:]. Both arrays are (order + 1,). False for silence."""
    error = autocorrelation[0] * (1 + 1e-9)
    for m in range(1, len(autocorrelation)):
        if not error > 0:  # NaN too
            return False
        reflection = autocorrelation[m]
        for i in range(1, m):
            reflection -= predictor[i] * autocorrelation[m - i]
        reflection /= error
        for i in range(1, m // 2 + 1):
            low = predictor[i]
            high = predictor[m - i]
            predictor[i] = low - reflection * high
            predictor[m - i] = high - reflection * low
        predictor[m] = reflection
        error *= 1 - reflection**2
    return True


@summing_kernel
def _lpcc(samples: Doubles, window: Doubles, hop: int, out: Floats) -> None:
    """Fill `out`, (frames, order). `window` is (frame_length,)."""
    length = len(window)
    order = out.shape[1]
    frame = np.empty(length)
    autocorrelation = np.empty(order + 1)
    predictor = np.empty(order + 1)
    cepstrum = np.empty(order + 1)
    for index in range(len(out)):
        for i in range(length):
            frame[i] = samples[index * hop + i] * window[i]
        for lag in range(order + 1):
            later = frame[lag:]
            total = 0.0
            for i in range(len(later)):
                total += frame[i] * later[i]
            autocorrelation[lag] = total
        if not levinson(autocorrelation, predictor):
            continue
        for m in range(1, order + 1):
            cepstrum[m] = predictor[m]
            for i in range(1, m):
                cepstrum[m] += i / m * cepstrum[i] * predictor[m - i]
            out[index, m - 1] = cepstrum[m]
