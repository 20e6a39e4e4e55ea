"""Tidy sizes: whole MiB with at most three significant binary digits (1Gi, 1280Mi, 1536Mi, 1792Mi, 2Gi)."""

from math import ceil

from kubectl_units.quantity import MI, Exact, ceil_div


def round_up(size: Exact) -> int:
    mebibytes = max(1, ceil_div(ceil(size), MI))
    step = 1 << max(0, mebibytes.bit_length() - 3)
    return ceil_div(mebibytes, step) * step * MI


def is_tidy(size: int) -> bool:
    return round_up(size) == size
