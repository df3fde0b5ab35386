"""Linear prediction and its cepstrum (LPCC)."""

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, summing_kernel
from monitor.dsp.mfcc import count_frames


def lpcc(samples: Floats, frame_length: int, hop_length: int, order: int, preemphasis: float) -> Floats:
    """Coefficients 1 to `order` of each whole Hamming frame, by the autocorrelation method. Silence gives zeros."""
    emphasised = np.append(samples[:1], samples[1:] - preemphasis * samples[:-1]).astype(np.float64)
    out = np.zeros((count_frames(len(samples), frame_length, hop_length), order), np.float32)
    _lpcc(emphasised, np.hamming(frame_length), hop_length, out)
    return out


@helper
def levinson(lags: Doubles, predictor: Doubles) -> bool:
    """From an autocorrelation, the weights that predict a sample, in predictor[1:]. False for silence."""
    error = lags[0] * (1 + 1e-9)
    for m in range(1, len(lags)):
        if not error > 0:
            return False
        reflection = lags[m]
        for i in range(1, m):
            reflection -= predictor[i] * lags[m - i]
        reflection /= error
        for i in range(1, m // 2 + 1):
            low, high = predictor[i], predictor[m - i]
            predictor[i], predictor[m - i] = low - reflection * high, high - reflection * low
        predictor[m] = reflection
        error *= 1 - reflection**2
    return True


@summing_kernel
def _lpcc(samples: Doubles, window: Doubles, hop: int, out: Floats) -> None:
    length, order = len(window), out.shape[1]
    frame, lags = np.empty(length), np.empty(order + 1)
    predictor, cepstrum = np.empty(order + 1), np.empty(order + 1)
    for index in range(len(out)):
        for i in range(length):
            frame[i] = samples[index * hop + i] * window[i]
        for lag in range(order + 1):
            total, later = 0.0, frame[lag:]
            for i in range(len(later)):
                total += frame[i] * later[i]
            lags[lag] = total
        if not levinson(lags, predictor):
            continue
        for m in range(1, order + 1):
            cepstrum[m] = predictor[m]
            for i in range(1, m):
                cepstrum[m] += i / m * cepstrum[i] * predictor[m - i]
            out[index, m - 1] = cepstrum[m]
