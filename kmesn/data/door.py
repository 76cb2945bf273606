"""A simulator of the door recordings of Steiner et al., which are not public.

The room is ray-traced once for each camera and door angle. A film looks those pictures up,
lights them, paints people over them and adds sensor noise.

Lengths are in metres: x runs along the wall, y up, and z from the wall towards the camera.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from numbers import Integral
from typing import NamedTuple

import numpy as np

from kmesn.data.dataset import Dataset

SIDE = 30  # pixels
CLASS_NAMES = {0: "closed", 1: "half open", 2: "open"}
CLASS_LIMITS = (15.0, 72.0)  # degrees; they stand in for the paper's two magnetic sensors
RESTING_ANGLES = ((0, 0), (38, 56), (88, 105))  # where the door stops, by class
ANGLE_STEP, WIDEST_ANGLE = 3, 105
HINGE, LATCH, DOOR_HEIGHT = -0.5, 0.5, 2.0
PIXEL = 0.1  # the width of a pixel on the wall
NOISE = 7.0  # grey levels
DOORWAY_FRAMES = 45  # a walk between the hall and the edge of the picture


class Camera(NamedTuple):
    """A pinhole at (x, y, z) whose picture starts at (left, top) on the wall."""

    x: float
    y: float
    z: float
    left: float
    top: float

    def aim(self, samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Where the rays meet the wall's plane: x of each column and y of each row."""
        offsets = (np.arange(SIDE * samples, dtype=np.float32) + 0.5) * (PIXEL / samples)
        return self.left + offsets, self.top - offsets

    def hit(self, x: np.ndarray, y: np.ndarray, share: np.ndarray) -> tuple[np.ndarray, ...]:
        """The point (x, y, z) at a share of the way from the camera to (x, y) on the wall."""
        return self.x + share * (x - self.x), self.y + share * (y - self.y), self.z * (1 - share)


CAMERAS = (
    Camera(0.55, 1.40, 3.6, -1.60, 2.35),
    Camera(0.40, 1.45, 3.6, -1.50, 2.40),
    Camera(0.70, 1.35, 3.6, -1.70, 2.30),
)


class Walk(NamedTuple):
    """One person's place (x, z) in each frame, their height, and the greys that they wear."""

    x: np.ndarray
    z: np.ndarray
    height: float
    shirt: float
    trousers: float


def simulate_door(
    n_frames: int = 15_000,
    sequence_length: int = 500,
    n_test_frames: int | None = None,
    random_state: int = 0,
) -> Dataset:
    """Simulate films of a door that is closed (0), half open (1) or open (2).

    Parameters
    ----------
    n_frames : int
        Training frames in all. The paper has 415,620.
    sequence_length : int
        Frames in a sequence; the last one takes what is left. The paper has about 5400.
    n_test_frames : int or None
        Test frames in all: None for as many as `n_frames`, 0 for no test part.
    random_state : int
        The seed. Each sequence has its own stream, so adding sequences changes no other.

    Returns
    -------
    Dataset
        `X` holds uint8 (time, 900) arrays and `y` one (time,) array of labels for each.
        The three cameras take turns from sequence to sequence, as `groups` records.
    """
    n_test_frames = n_frames if n_test_frames is None else n_test_frames
    for name, value, least in (
        ("n_frames", n_frames, 1),
        ("sequence_length", sequence_length, 1),
        ("n_test_frames", n_test_frames, 0),
        ("random_state", random_state, 0),
    ):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")

    # Fresh noise for every pixel would take longer than all the rest, so each frame
    # takes a random window of one long draw.
    noise = NOISE * np.random.default_rng(random_state).standard_normal(2**18, dtype=np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(noise, SIDE * SIDE)

    def record(part: int, total: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        X, y = [], []
        for index, start in enumerate(range(0, total, sequence_length)):
            rng = np.random.default_rng([random_state, part, index])
            angles = _swing(min(sequence_length, total - start), rng)
            X.append(_film(angles, CAMERAS[index % len(CAMERAS)], windows, rng))
            y.append(np.digitize(angles, CLASS_LIMITS).astype(np.int8))
        return X, y

    X, y = record(1, n_frames)
    X_test, y_test = record(2, n_test_frames)
    return Dataset(
        "door",
        "frame_classification",
        X,
        y,
        X_test or None,
        y_test or None,
        target_name="door",
        frame_shape=(SIDE, SIDE),
        class_names=dict(CLASS_NAMES),
        groups=np.arange(len(X)) % len(CAMERAS),
        groups_recur=True,
        description="Simulated 30 × 30 films of a door from three camera positions, with people "
        "passing, drifting light and sensor noise. Is it closed, half open or open?",
    )


def _swing(length: int, rng: np.random.Generator) -> np.ndarray:
    """The door's angle in each frame: it rests, then eases into another of its three states."""
    state = rng.integers(3)
    angle = rng.uniform(*RESTING_ANGLES[state])
    pieces = [np.full(rng.integers(20, 120), angle)]
    filled = len(pieces[0])
    while filled < length:
        state = (state + rng.integers(1, 3)) % 3
        target = rng.uniform(*RESTING_ANGLES[state])
        duration = round(6 + abs(target - angle) / rng.uniform(4, 7))
        progress = np.minimum(np.arange(duration + rng.integers(60, 170)) / duration, 1)
        pieces.append(angle + (target - angle) * np.sin(progress * np.pi / 2) ** 2)
        angle, filled = target, filled + len(progress)
    return np.concatenate(pieces)[:length]


def _scenes(
    angles: np.ndarray, camera: Camera, rng: np.random.Generator
) -> Iterator[tuple[slice, Walk | None]]:
    """Short stretches of the film, in each of which the room is empty or one person walks."""
    start = 0
    while start < len(angles):
        walk = None
        if rng.random() < 0.5:
            stays_open = angles[start : start + DOORWAY_FRAMES].min() > CLASS_LIMITS[1]
            walk = _walk(camera, stays_open and rng.random() < 0.6, rng)
        stop = start + (len(walk.x) if walk else int(rng.integers(15, 65)))
        yield slice(start, stop), walk
        start = stop


def _walk(camera: Camera, through_door: bool, rng: np.random.Generator) -> Walk:
    """A person who uses the door or crosses the room, near enough at times to hide the door."""
    if through_door:
        x, z = np.array([[1.1, 0.1, 0.1, 0.5, 1.6], [-1.2, -0.7, 0.3, 1.0, 1.3]])
        duration = DOORWAY_FRAMES
    else:
        z = rng.triangular(1.2, 2.6, 2.7) + rng.uniform(-0.1, 0.1, 2)
        edges = np.array([camera.left, camera.left + SIDE * PIXEL])
        x = camera.hit(edges, edges, 1 - z / camera.z)[0] + [-0.35, 0.35]
        duration = round((x[1] - x[0]) / rng.uniform(0.035, 0.06))
    progress = np.linspace(0, len(x) - 1, duration)[:: 1 if rng.random() < 0.5 else -1]
    x, z = (np.interp(progress, range(len(axis)), axis).astype(np.float32) for axis in (x, z))
    return Walk(x, z, rng.uniform(1.6, 1.85), rng.uniform(15, 210), rng.uniform(15, 60))


def _drift(length: int, low: float, high: float, rng: np.random.Generator) -> np.ndarray:
    """A brightness that wanders between two bounds and flickers a little."""
    knots = np.arange(0, length + 150, 150)
    slow = np.interp(np.arange(length), knots, rng.uniform(low, high, len(knots)))
    return (slow * rng.normal(1, 0.015, length)).astype(np.float32)[:, None, None]


def _film(
    angles: np.ndarray, camera: Camera, noise: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The uint8 (time, 900) frames for the door's (time,) angles."""
    length = len(angles)
    by_lamp, by_daylight, opening = _room(camera)
    poses = np.rint(angles / ANGLE_STEP).astype(int)
    lamp, daylight = _drift(length, 0.75, 1.15, rng), _drift(length, 0.62, 1.05, rng)
    noise_rows = rng.integers(len(noise), size=length)
    film = np.empty((length, SIDE * SIDE), dtype=np.uint8)
    for now, walk in _scenes(angles, camera, rng):
        frames, beam = by_lamp[poses[now]], by_daylight[poses[now]]
        if walk:
            cover, grey = _person(walk, len(frames), camera)
            in_hall = walk.z[: len(frames)] < 0
            cover[in_hall] *= opening[poses[now][in_hall]]
            frames += cover * (grey - frames)
            beam -= cover * beam
        frames *= lamp[now]  # in place: these few lines take most of the time
        beam *= daylight[now]
        frames += beam
        pixels = frames.reshape(-1, SIDE * SIDE)
        pixels += noise[noise_rows[now]]
        film[now] = pixels.clip(0, 255, out=pixels)
    return film


def _person(walk: Walk, length: int, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """How much of each pixel a person covers, (length, 30, 30), and their grey, (length, 30, 1)."""
    steps = np.arange(length)
    share = 1 - walk.z[steps, None, None] / camera.z
    columns, rows = camera.aim()
    x, y, _ = camera.hit(columns, rows[:, None], share)
    level = y / walk.height  # 0 at the soles, 1 at the crown

    def profile(levels: list[float], values: list[float]) -> np.ndarray:
        return np.interp(level, levels, values).astype(np.float32)

    half_width = profile(
        [-0.03, 0, 0.42, 0.48, 0.76, 0.81, 0.85, 0.89, 0.94, 0.98, 1.02],
        [-0.1, 0.06, 0.10, 0.21, 0.25, 0.20, 0.05, 0.10, 0.12, 0.09, -0.1],
    )
    stride = np.abs(np.sin(0.4 * steps, dtype=np.float32))[:, None, None]
    legs_apart = profile([0, 0.42, 0.48], [0.27, 0.1, 0]) * (0.35 + 0.65 * stride)
    inside = half_width - np.abs(np.abs(x - walk.x[steps, None, None]) - legs_apart)
    grey = profile(
        [0.46, 0.5, 0.82, 0.86, 0.93, 0.97], [walk.trousers, walk.shirt, walk.shirt, 185, 185, 30]
    )
    return (inside / (share * PIXEL) + 0.5).clip(0, 1), grey


@cache
def _room(camera: Camera, samples: int = 3) -> tuple[np.ndarray, ...]:
    """The empty room at every door angle, as three (angles, 30, 30) arrays.

    They are the greys due to the room's lamp, the greys due to the daylight in the hall, and
    how much of each pixel looks into the hall.
    """
    angles = np.radians(np.arange(0, WIDEST_ANGLE + 1, ANGLE_STEP, dtype=np.float32))
    cos, sin = np.cos(angles)[:, None, None], np.sin(angles)[:, None, None]
    x, rows = camera.aim(samples)
    y = rows[:, None]

    def box(left: float, right: float, bottom: float, top: float) -> np.ndarray:
        return (left < x) & (x < right) & (bottom < y) & (y < top)

    doorway = box(HINGE, LATCH, 0, DOOR_HEIGHT)
    walls = np.full(doorway.shape, 135, dtype=np.float32)
    for area, grey in (
        (box(-9, 9, 0, 0.12), 175),  # skirting board
        (box(HINGE - 0.11, LATCH + 0.11, 0, DOOR_HEIGHT + 0.11), 30),  # door frame
        (box(0.82, 1.22, 1.25, 1.75), 50),  # a picture's frame
        (box(0.91, 1.13, 1.34, 1.66), 180),
        (box(-9, 9, -9, 0), 92),  # floor
        (doorway, 40),
    ):
        walls[area] = grey

    # Daylight fans out over the floor, between the door's free edge and the latch.
    floor_x, _, floor_z = camera.hit(x, y, camera.y / (camera.y - np.minimum(y, 0)))
    window_x, window_z = 0.1, -1.6
    bearing = (floor_x - window_x) / (floor_z - window_z)
    past_edge = bearing > (HINGE + cos - window_x) / (sin - window_z)
    beam = (y <= 0) & past_edge & (bearing < (LATCH - window_x) / -window_z)
    daylight = beam * (140 - 40 * floor_z) + doorway * (175 + 35 * np.minimum(4 * y, 1)) + 12 * sin

    # The leaf stands in the vertical plane through the hinge along (cos, sin).
    with np.errstate(divide="ignore", invalid="ignore"):  # rays parallel to it never meet it
        share = (camera.z * cos - (camera.x - HINGE) * sin) / (
            camera.z * cos + (x - camera.x) * sin
        )
        leaf_x, up, leaf_z = camera.hit(x, y, share)
        across = ((leaf_x - HINGE) * cos + leaf_z * sin) / (LATCH - HINGE)
    leaf = (across > 0) & (across < 1) & (up > 0) & (up < DOOR_HEIGHT)
    panels = (np.abs(across - 0.47) < 0.24) & (np.abs(np.abs(up - 0.95) - 0.48) < 0.33)
    handle = (np.abs(across - 0.84) < 0.09) & (np.abs(up - 0.95) < 0.06)
    wood = (1 - 0.3 * sin) * (np.float32(78) + np.float32(24) * panels + np.float32(170) * handle)

    layers = np.where(leaf, wood, walls), daylight * ~leaf, (doorway & ~leaf).astype(np.float32)
    return tuple(_shrink(layer, samples) for layer in layers)


def _shrink(pictures: np.ndarray, samples: int) -> np.ndarray:
    """Average each pixel's samples × samples rays."""
    rows = np.sum([pictures[:, offset::samples] for offset in range(samples)], axis=0)
    return np.mean([rows[..., offset::samples] for offset in range(samples)], axis=0) / samples
