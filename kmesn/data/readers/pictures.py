"""Videos and images as small grey frames. Only one picture at a time is held at full size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from kmesn.data import limits
from kmesn.data.dataset import DataError, naming, parsing
from kmesn.data.part import Options, Part

FRAME_SHAPE = (30, 30)
# Only containers that hold their own frames: playlists and concat scripts would open other files.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,ogg,asf,gif,yuv4mpegpipe,h264,hevc"
IMAGE_FORMATS = ["PNG", "JPEG", "BMP", "TIFF", "PPM", "WEBP"]


def read_video(path: Path, options: Options) -> tuple[Part, np.ndarray]:
    """One sequence of frames, and each frame's time in seconds from the first."""
    import av
    from av.video.reformatter import VideoReformatter

    height, width = options.frame_shape or FRAME_SHAPE
    allowed = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
    largest = {"max_pixels": str(limits.MAX_PICTURE_PIXELS)}
    seconds: list[float] = []

    def decode() -> Iterator[np.ndarray]:
        with (
            path.open("rb") as file,
            av.open(file, "r", options=largest, container_options=allowed) as video,
        ):
            if not video.streams.video:
                raise DataError("it holds no video.")
            stream, scaler = video.streams.video[0], VideoReformatter()
            stream.codec_context.options = {**largest}
            limits.check_shape(stream.frames, height * width, 1)
            for frame in video.decode(stream):
                rate = float(stream.guessed_rate or 25)
                seconds.append(len(seconds) / rate if frame.time is None else frame.time)
                turns = round(frame.rotation / 90)  # phones store upright films on their side
                size = (height, width) if turns % 2 else (width, height)
                small = scaler.reformat(frame, *size, "gray", interpolation="AREA")
                yield np.rot90(small.to_ndarray(), turns)

    with parsing("a video"):
        part = _collect(decode(), (height, width))
    return part, np.array(seconds) - seconds[0]


def read_images(paths: list[Path], options: Options) -> Part:
    """One sequence with a frame for each image, or for each page of an image."""
    from PIL import Image, ImageOps, ImageSequence

    height, width = options.frame_shape or FRAME_SHAPE

    def shrink(image: Image.Image) -> np.ndarray:
        pixels = image.width * image.height
        limits.check_count(pixels, limits.MAX_PICTURE_PIXELS, "pixels", "Use smaller images.")
        limits.check_memory(16 * pixels)
        upright = ImageOps.exif_transpose(image)
        if upright.mode == "F":
            raise DataError("its pixels are floating-point numbers; save the frames as .npy.")
        is_deep = upright.mode.startswith("I")  # converting 16 bits to grey would clip them
        small = upright.convert("F").resize((width, height), Image.Resampling.BOX)
        return (np.asarray(small) / (257 if is_deep else 1)).round().clip(0, 255).astype(np.uint8)

    def decode() -> Iterator[np.ndarray]:
        for path in paths:
            with (
                naming(path.name) if len(paths) > 1 else nullcontext(),
                parsing("an image"),
                Image.open(path, formats=IMAGE_FORMATS) as image,
            ):
                yield from map(shrink, ImageSequence.Iterator(image))

    return _collect(decode(), (height, width))


def _collect(frames: Iterable[np.ndarray], shape: tuple[int, int]) -> Part:
    n_pixels, pixels = shape[0] * shape[1], bytearray()
    limits.check_shape(1, n_pixels)
    for count, frame in enumerate(frames, 1):
        pixels += frame.tobytes()
        if count % 1000 == 0:  # a file need not say how long it is
            limits.check_shape(count, n_pixels, 1)
    if not pixels:
        raise DataError("it holds no frames.")
    part = Part([np.frombuffer(pixels, np.uint8).reshape(-1, n_pixels)], frame_shape=shape)
    part.notes.append(f"Pictures became grey frames of {shape[0]} × {shape[1]} pixels.")
    return part
