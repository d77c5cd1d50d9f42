"""Encodes pictures as H.264 or as a GIF, one at a time."""

import contextlib
import io
import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
import av.filter
import numpy as np

GIF_COLORS = 160


def encode_video(
    pictures: Iterable[np.ndarray], samples: Iterable[np.ndarray], size: tuple[int, int], rate: Fraction, is_gif: bool
) -> bytes:
    """A GIF takes its colours from ``samples``, so that it need not hold all pictures in memory."""
    # In memory, since FFmpeg reports a full disk over many lines, and reads a name with a colon as an address.
    frames, content = _frames(pictures, rate), io.BytesIO()
    with av.open(content, "w", "gif" if is_gif else "mp4") as video:
        stream: Any = video.add_stream("gif" if is_gif else "libx264", rate)
        stream.width, stream.height = size
        if is_gif:
            stream.pix_fmt, frames = (
                "pal8",
                _with_palette(frames, _palette(list(_frames(samples, rate))), size, rate),
            )
        else:
            stream.pix_fmt, stream.options = "yuv420p", {"crf": "20", "preset": "veryfast"}
        for frame in frames:
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return content.getvalue()


def _frames(pictures: Iterable[np.ndarray], rate: Fraction) -> Iterator[av.VideoFrame]:
    for index, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts, frame.time_base = index, 1 / rate
        yield frame


def _palette(samples: list[av.VideoFrame]) -> av.VideoFrame:
    graph = av.filter.Graph()
    source = graph.add_buffer(template=samples[0], time_base=samples[0].time_base)
    graph.link_nodes(source, graph.add("palettegen", f"max_colors={GIF_COLORS}"), graph.add("buffersink")).configure()
    for frame in (*samples, None):
        graph.vpush(frame)
    return graph.vpull()


def _with_palette(
    frames: Iterator[av.VideoFrame], palette: av.VideoFrame, size: tuple[int, int], rate: Fraction
) -> Iterator[av.VideoFrame]:
    graph = av.filter.Graph()
    source = graph.add_buffer(width=size[0], height=size[1], format="rgb24", time_base=1 / rate)
    colors = graph.add_buffer(template=palette, time_base=1 / rate)
    # An ordered dither leaves what stands still unchanged, and a GIF stores only changes.
    mapper = graph.add("paletteuse", "dither=bayer:bayer_scale=5")
    colors.link_to(mapper, 0, 1)
    graph.link_nodes(source, mapper, graph.add("buffersink")).configure()
    colors.push(palette)
    colors.push(None)
    for frame in itertools.chain(frames, [None]):
        source.push(frame)
        with contextlib.suppress(BlockingIOError, EOFError):
            while True:
                yield graph.vpull()
