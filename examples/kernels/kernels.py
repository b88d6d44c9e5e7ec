"""Toys in place of device kernels."""


def dot(left, right, device="cpu"):
    return sum(a * b for a, b in zip(left, right, strict=True))


def convolve(signal, window, device="cpu"):
    starts = range(len(signal) - len(window) + 1)
    return [dot(signal[start:][: len(window)], window, device) for start in starts]
