"""Telling padding from data in sources that store all sequences at one length."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.part import Options, Part


def remove_padding(part: Part, options: Options, *, zeros: bool = False) -> Part:
    """Cut trailing frames of NaN, and of zeros if asked, from a part and its test part.

    Such frames are padding when they gather at the ends of sequences. When they are as common
    inside, they are gaps or real zeros. The training part decides for both.
    """
    if options.padding is False:
        return part
    splits = [part, part.test] if part.test else [part]
    for filler in ("NaN", "zero") if zeros else ("NaN",):
        ends = (x[-1, 0] for each in splits for x in each.X)
        if not any(map(math.isnan, ends) if filler == "NaN" else (end == 0 for end in ends)):
            continue
        if not options.padding and not _gathers_at_ends(part, filler):
            continue
        for split, each in zip(("", " test"), splits, strict=False):
            lengths = [_length(_is_filler(x, filler)) for x in each.X]
            if removed := sum(map(len, each.X)) - sum(lengths):
                cut_to(each, lengths)
                each.notes.append(
                    f"Removed {removed:,}{split} frames of {filler} padding; "
                    "padding=False keeps them."
                )
    return part


def cut_to(part: Part, lengths: list[int]) -> None:
    """Shorten the sequences, and their frame labels, in place."""
    part.X = [x[:n] for x, n in zip(part.X, lengths, strict=True)]
    if isinstance(part.y, list):
        part.y = [y[:n] for y, n in zip(part.y, lengths, strict=True)]


def _gathers_at_ends(part: Part, filler: str) -> bool:
    masks = [_is_filler(x, filler) for x in part.X]
    lengths = [_length(mask) for mask in masks]
    at_ends = sum(map(len, masks)) - sum(lengths)
    inside = sum(int(mask[:n].sum()) for mask, n in zip(masks, lengths, strict=True))
    if filler == "zero":
        return at_ends > 10 * inside and len(set(lengths)) > 1
    return at_ends >= inside


def _is_filler(x: np.ndarray, filler: str) -> np.ndarray:
    return (np.isnan(x) if filler == "NaN" else x == 0).all(axis=1)


def _length(is_filler: np.ndarray) -> int:
    """Steps up to the last real frame; a sequence without one stays whole."""
    return len(is_filler) - int(is_filler[::-1].argmin()) if len(is_filler) else 0


def stack_channels(values: np.ndarray, lengths: np.ndarray, n_channels: int) -> list[np.ndarray]:
    """(time, channels) arrays from their channels end to end; short channels end in gaps."""
    lengths = lengths.reshape(-1, n_channels)
    longest = lengths.max(axis=1)
    n_frames = int(longest.sum())
    limits.check_shape(n_frames, n_channels, 16)
    if n_frames * n_channels > 100 * len(values) + 10**6:
        raise DataError("the channels of a sequence differ too much in length.")
    if n_frames * n_channels > len(values):
        gaps = np.repeat(lengths.cumsum(), (longest[:, None] - lengths).ravel())
        values = np.insert(values, gaps, np.nan)
    bounds = [0, *(longest.cumsum() * n_channels).tolist()]
    return [values[start:end].reshape(n_channels, -1).T for start, end in pairwise(bounds)]
