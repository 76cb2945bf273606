"""The paper's door recordings: raw grey frames in .yuv, and one digit a frame in .txt."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError
from kmesn.data.part import Options, Part
from kmesn.data.readers.pictures import FRAME_SHAPE

PIECE_FRAMES = 5400
DOOR_STATES = {0: "closed", 1: "half open", 2: "open"}


def read_yuv(path: Path, options: Options) -> Part:
    """Read one film. With labels it is cut as in the paper: pieces, of which half are the test."""
    height, width = options.frame_shape or FRAME_SHAPE
    n_frames, rest = divmod(path.stat().st_size, height * width)
    if rest or not n_frames:
        raise DataError(f"its size is no multiple of {height} × {width} bytes; set frame_shape.")
    limits.check_shape(n_frames, height * width, 1)
    frames = np.fromfile(path, np.uint8).reshape(n_frames, -1)
    label_file = path.with_suffix(".txt")
    if not options.wants_target or not label_file.is_file():
        return Part([frames], frame_shape=(height, width))

    labels = _read_digits(label_file)
    if len(labels) != n_frames:
        raise DataError(f"it has {n_frames} frames, and {label_file.name} {len(labels)} labels.")
    middle = (n_frames + 1) // 2 if options.split else n_frames
    train = _pieces(frames[:middle], labels[:middle], path.stem)
    if middle < n_frames:
        train.test = _pieces(frames[middle:], labels[middle:], path.stem)
        train.notes.append("The first half of each film trains and the second half tests.")
    train.frame_shape = (height, width)
    train.class_names = dict(DOOR_STATES) if labels.max() < len(DOOR_STATES) else {}
    return train


def _read_digits(path: Path) -> np.ndarray:
    digits = np.frombuffer(b"".join(path.read_bytes().split()), np.uint8) - np.uint8(ord("0"))
    if (digits > 9).any():
        raise DataError(f"label {(digits > 9).argmax() + 1} in {path.name} is not a digit.")
    return digits


def _pieces(frames: np.ndarray, labels: np.ndarray, film: str) -> Part:
    n_pieces = max(1, round(len(frames) / PIECE_FRAMES))
    return Part(
        np.array_split(frames, n_pieces),
        np.array_split(labels, n_pieces),
        "classification",
        groups=np.full(n_pieces, film),
    )
