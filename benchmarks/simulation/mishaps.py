"""Seeded shoots in which things go wrong, each with a tidy twin and a truth.

A mishap edits the list of shots before they are developed. None destroys what the stack needs:
where it would spoil a frame's sharp part, that frame is taken twice.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator

from fuselab._core.arrays import Array
from fuselab._simulate.defocus import Layer, expose, render

from .motion import sway
from .scenes import flatten, random_scene

SIZE = (240, 320)
SEEDS_A_SCENE = 10
"""Rendering is slow, so this many seeds in a row photograph one scene in different ways."""
_MARGIN = 24  # of scene around the picture, for the camera to move into
_CANVAS = (SIZE[0] + 2 * _MARGIN, SIZE[1] + 2 * _MARGIN)
_GAMMA = 2.2
_HEADROOM = 0.75  # so that the middle exposure is not clipped
_PHOTOS = ("coffee", "chelsea", "astronaut", "rocket", "immunohistochemistry", "gravel", "brick")
_Y, _X = np.indices(SIZE, np.float32)


@dataclass(frozen=True)
class Scene:
    """Linear light on the canvas: a still for each focus, and all of it sharp."""

    stills: list[Array]
    sharp: Array
    depth: Array


@dataclass(frozen=True, eq=False)
class Shot:
    """One press of the shutter.

    Attributes:
        focus: Which still it shows, or ``None`` for the sharp scene.
        pose: The 3x3 matrix from the sensor's pixels to the scene's.
        grain: The seed of its noise.
        gain: Its exposure, for each channel.
        shade: Factors on the light that vary over the picture.
        covers: The opacity and linear colour of each thing in front of the scene.
        wind: How far the scene is displaced, on the canvas.
        aligned_to: The pose that another program moved it to, with black around it.
    """

    focus: int | None
    pose: Array
    grain: int
    gain: Array = field(default_factory=lambda: np.ones(3))
    shade: tuple[Array, ...] = ()
    covers: tuple[tuple[Array, Array], ...] = ()
    wind: Array | None = None
    aligned_to: Array | None = None


@dataclass(frozen=True)
class Shoot:
    """A camera's noise and the strength of its S-shaped tone curve hold for all of its shots."""

    scene: Scene
    shots: list[Shot]
    noise: float
    contrast: float
    motion: str
    mishaps: tuple[str, ...] = ()

    def frames(self) -> list[Array]:
        """In 8-bit RGB."""
        return [self._develop(shot) for shot in self.shots]

    def truth(self, index: int, *, as_exposed: bool = False) -> Array:
        """Floats on 0..255, in a frame's geometry, at the middle exposure or else at its own."""
        shot = self.shots[index]
        pose = shot.pose if shot.aligned_to is None else shot.aligned_to
        light = _view(self.scene.sharp, pose, shot.wind)
        return 255 * self._encode(light * shot.gain.astype(np.float32) if as_exposed else light)

    def _develop(self, shot: Shot) -> Array:
        still = self.scene.sharp if shot.focus is None else self.scene.stills[shot.focus]
        light = _view(still, shot.pose, shot.wind)
        for opacity, colour in shot.covers:
            light = light + opacity[..., None] * (colour - light)
        for shade in shot.shade:
            light = light * shade[..., None]
        image = self._encode(cv2.transform(light, np.diag(shot.gain)))
        frame = expose(image, self.noise, np.random.default_rng(shot.grain))
        if shot.aligned_to is None:
            return frame
        matrix = (np.linalg.inv(shot.aligned_to) @ shot.pose)[:2]
        inside = cv2.warpAffine(np.ones_like(frame), matrix, SIZE[::-1], flags=cv2.INTER_NEAREST)
        return inside * cv2.warpAffine(
            frame, matrix, SIZE[::-1], flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
        )

    def _encode(self, light: Array) -> Array:
        image = light.clip(1e-9, 1) ** np.float32(1 / _GAMMA)
        if self.contrast:
            image += self.contrast * (image * image * (3 - 2 * image) - image)
        return image


def tidy_shoot(seed: int) -> Shoot:
    scene, random = _scene(seed // SEEDS_A_SCENE), np.random.default_rng([1, seed])
    count = len(scene.stills)
    motion = str(random.choice(["tripod", "breathing", "handheld"]))
    breathing = random.uniform(0.001, 0.005) * random.choice([-1, 1]) * (motion != "tripod")
    shake = random.uniform(0.5, 2.5) * (motion == "handheld")
    shots = []
    for focus in range(count)[:: random.choice([-1, 1])]:
        zoom = 1 + breathing * (focus - count // 2)
        pose = _pose(random.normal(0, shake, 2), random.normal(0, 0.1 * shake), zoom)
        shots.append(Shot(focus, pose, _grain(random)))
    contrast = random.uniform(0.2, 0.7) if random.random() < 0.4 else 0.0
    return Shoot(scene, shots, _log_uniform(0.7, 4, random), contrast, motion)


def troubled_shoot(seed: int, kinds: Iterable[str] | None = None) -> Shoot:
    """The seed's tidy shoot with the ``kinds`` of mishap, or else with one to three at random."""
    if kinds is None:
        random = np.random.default_rng([2, seed])
        kinds = random.choice(list(MISHAPS), random.integers(1, 4), replace=False)
    shoot, chosen = tidy_shoot(seed), sorted(map(str, kinds), key=list(MISHAPS).index)
    for kind in chosen:  # each has its own generator, so it can be tried again without the others
        MISHAPS[kind](shoot.shots, shoot.scene, np.random.default_rng([3, seed, *kind.encode()]))
    return replace(shoot, mishaps=tuple(chosen))


@cache
def _photos() -> list[Array]:
    photos = (getattr(skimage.data, name)() for name in _PHOTOS)
    return [photo if photo.ndim == 3 else np.dstack([photo] * 3) for photo in photos]


@lru_cache(maxsize=1)
def _scene(number: int) -> Scene:
    random = np.random.default_rng([0, number])
    count, aperture = int(random.integers(6, 17)), _log_uniform(0.5, 1.6, random)
    square, rows = random_scene(_photos(), _CANVAS[1], 1, random), np.s_[: _CANVAS[0]]
    drawn = square[0].depth.min(), square[-1].depth.max()
    swept = random.uniform(0, 1), count - 1 - random.uniform(0, 1)
    layers = [
        Layer(layer.colour[rows], layer.alpha[rows], np.interp(layer.depth[rows], drawn, swept))
        for layer in square
    ]
    softness = random.uniform(0.6, 0.9)  # without any, a shift by half a pixel would lose detail

    def light(focus: float, aperture: float) -> Array:
        linear = _HEADROOM * render(layers, focus, aperture, step=1) ** _GAMMA
        return cv2.GaussianBlur(linear, (0, 0), softness)

    stills = [light(focus + random.uniform(-0.3, 0.3), aperture) for focus in range(count)]
    return Scene(stills, light(0, 0), flatten(layers).depth[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN])


def _view(canvas: Array, pose: Array, wind: Array | None) -> Array:
    if wind is None and np.array_equal(pose, np.eye(3)):
        return canvas[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    places = cv2.transform(np.dstack([_X, _Y]), pose[:2]) + _MARGIN
    if wind is not None:
        places += cv2.remap(wind, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return cv2.remap(canvas, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def _pose(shift: Array | float = 0, degrees: float = 0, zoom: float = 1) -> Array:
    pose = np.eye(3)
    pose[:2] = cv2.getRotationMatrix2D((SIZE[1] / 2, SIZE[0] / 2), degrees, zoom)
    pose[:2, 2] += shift
    return pose


def _direction(random: Generator) -> Array:
    angle = random.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _log_uniform(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _grain(random: Generator) -> int:
    return int(random.integers(2**62))


def _again(shot: Shot, random: Generator, **changes: object) -> Shot:
    return replace(shot, grain=_grain(random), **changes)


def _spare(shots: list[Shot], scene: Scene, spoiled: Array, random: Generator) -> int:
    """The index of a shot that can do without the spoiled pixels: if need be, a new second take."""
    index = int(random.integers(len(shots)))
    if np.mean(spoiled & (np.abs(scene.depth - shots[index].focus) < 1)) > 0.002:
        shots.insert(index, _again(shots[index], random))
    return index


def _covered(shot: Shot, opacity: Array, colour: Array) -> Shot:
    return replace(shot, covers=(*shot.covers, (opacity, colour.astype(np.float32))))


def _shaded(shot: Shot, shade: Array) -> Shot:
    return replace(shot, shade=(*shot.shade, shade.astype(np.float32)))


def _restart(shots: list[Shot], scene: Scene, random: Generator) -> None:
    stop = int(random.integers(len(shots) // 3, len(shots))) + 1
    start = int(random.choice([0, random.integers(stop - 1)]))
    nudge = _pose(random.uniform(1, 6) * _direction(random), random.normal(0, 0.2))
    shots[stop:] = [_again(shot, random, pose=shot.pose @ nudge) for shot in shots[start:]]


def _bump(shots: list[Shot], scene: Scene, random: Generator) -> None:
    start = int(random.integers(1, len(shots)))
    knock = _pose(random.uniform(2, 10) * _direction(random), random.normal(0, 0.5))
    shots[start:] = [replace(shot, pose=shot.pose @ knock) for shot in shots[start:]]


def _wind(shots: list[Shot], scene: Scene, random: Generator) -> None:
    pixels, loose = random.uniform(0.5, 2), np.float32(1)
    if random.random() < 0.5:  # only some of the scene sways
        loose = (2 * sway(_CANVAS, 1, random)[..., :1]).clip(0, 1)
    shots[:] = [replace(shot, wind=loose * sway(_CANVAS, pixels, random)) for shot in shots]


def _repeats(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """A rail that sticks, or files that were copied twice."""
    are_copies = random.random() < 0.4
    for _ in range(random.integers(1, 5)):
        index = int(random.integers(len(shots)))
        shots.insert(index, shots[index] if are_copies else _again(shots[index], random))


def _brackets(shots: list[Shot], scene: Scene, random: Generator) -> None:
    stops = random.uniform(1, 2) * np.array([[0, -1, 1], [-1, 0, 1]][random.integers(2)])
    places = range(len(shots))
    if random.random() < 0.5:
        length = int(random.integers(1, len(shots) // 2))
        start = random.choice([0, len(shots) - length, random.integers(len(shots) - length)])
        places = places[start : start + length]
    for index in reversed(places):
        shot = shots[index]
        shots[index : index + 1] = [
            _again(shot, random, gain=shot.gain * 2**stop) if stop else shot for stop in stops
        ]


def _failed_flash(shots: list[Shot], scene: Scene, random: Generator) -> None:
    index = _spare(shots, scene, np.ones(SIZE, bool), random)
    room_light = 2 ** -random.uniform(2.5, 8) * np.array([1.3, 1, 0.6]) ** random.uniform(0, 1)
    shots[index] = replace(shots[index], gain=shots[index].gain * room_light)


def _hand(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """It marks the ends of the stack, or it strays in."""
    is_marker = random.random() < 0.5
    skin = np.array([0.62, 0.33, 0.24]) * random.uniform(0.25, 1.1)
    for end in random.permutation([0, -1])[: random.integers(1, 3)]:
        opacity = _fingers(random)
        colour = skin * (0.5 + 0.5 * cv2.blur(opacity, (31, 31)))[..., None]
        if is_marker:
            index = len(shots) if end else 0
            shots.insert(index, _again(shots[end], random))
        else:
            index = _spare(shots, scene, opacity > 0.05, random)
        shots[index] = _covered(shots[index], opacity, colour)


def _fingers(random: Generator) -> Array:
    outline, outward, width = np.zeros(SIZE, np.float32), _direction(random), random.uniform(30, 70)
    first = np.array(SIZE[::-1]) * (0.5 + random.uniform(-0.15, 0.35) * outward)
    across = np.array([-outward[1], outward[0]])
    for finger in (0, 1, -1, 2)[: random.choice([1, 1, 2, 4])]:
        tip = first + width * finger * (1.05 * across + random.uniform(0.2, 0.6) * finger * outward)
        ends = (point.astype(int).tolist() for point in (tip, tip + 400 * outward))
        cv2.line(outline, *ends, (1,), int(width))
    return cv2.GaussianBlur(outline, (0, 0), _log_uniform(1.5, 9, random))


def _crossing(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """A fly or a bit of fluff, smeared along its path."""
    outline, (forward, sideways) = np.zeros(SIZE, np.float32), random.uniform([5, 2], [16, 6])
    place = random.uniform(0.15, 0.85, 2) * SIZE[::-1]
    centre = place.astype(int).tolist()
    axes = int(forward), int(sideways)
    cv2.ellipse(outline, centre, axes, random.uniform(0, 180), 0, 360, (1,), cv2.FILLED)
    for _ in range(random.choice([0, 6])):  # legs
        foot = place + 1.3 * forward * _direction(random)
        cv2.line(outline, centre, foot.astype(int).tolist(), (1,))
    smear = int(random.integers(1, 9)), int(random.integers(1, 4))
    opacity = cv2.GaussianBlur(cv2.blur(outline, smear), (0, 0), random.uniform(0.6, 2))
    colour = random.choice([0.02, 0.02, 0.8]) * random.uniform(0.6, 1, 3)
    index = _spare(shots, scene, opacity > 0.05, random)
    shots[index] = _covered(shots[index], opacity, colour)


def _flicker(shots: list[Shot], scene: Scene, random: Generator) -> None:
    stops = random.normal(0, random.uniform(0.04, 0.2), (len(shots), 1))
    warmth = np.linspace(-1, 1, len(shots)) * random.uniform(-0.2, 0.2)
    warmth += random.normal(0, random.uniform(0, 0.04), len(shots))
    gains = 2 ** (stops + warmth[:, None] * [1, 0, -1])
    shots[:] = [replace(s, gain=s.gain * gain) for s, gain in zip(shots, gains, strict=True)]


def _led_bands(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """The phases are spread evenly, so that the frames together show the even light."""
    depth, period = random.uniform(0.04, 0.25), _log_uniform(25, 160, random)
    phases = random.permutation(len(shots)) / len(shots) + random.random()
    shots[:] = [
        _shaded(shot, 1 + depth * np.sin(2 * np.pi * (_Y[:, :1] / period + phase)))
        for shot, phase in zip(shots, phases, strict=True)
    ]


def _cloud(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """The soft edge of a shadow moves over fewer than half of the frames."""
    length = int(random.integers(1, (len(shots) + 1) // 2))
    start, (x, y) = int(random.integers(len(shots) - length + 1)), _direction(random)
    along = x * (_X - SIZE[1] / 2) + y * (_Y - SIZE[0] / 2) + sway(SIZE, 20, random)[..., 0]
    depth, width = random.uniform(0.2, 0.6), random.uniform(30, 120)
    for index, edge in enumerate(np.linspace(*random.uniform(-110, 110, 2), length), start):
        shots[index] = _shaded(shots[index], 1 - depth * (1 + np.tanh((along - edge) / width)) / 2)


def _dust(shots: list[Shot], scene: Scene, random: Generator) -> None:
    shade = np.ones(SIZE)
    for x, y in random.uniform(0.05, 0.95, (random.integers(3, 11), 2)) * SIZE[::-1]:
        inside = (random.uniform(2, 6) - np.hypot(_X - x, _Y - y)) / random.uniform(0.7, 2)
        shade *= 1 - random.uniform(0.1, 0.45) * (1 + np.tanh(inside)) / 2
    shots[:] = [_shaded(shot, shade) for shot in shots]


def _padding(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """The camera drifted, and another program has aligned the frames to the middle one."""
    drift, middle = random.uniform(3, 10) * _direction(random), len(shots) // 2
    target = shots[middle].pose
    for index, shot in enumerate(shots):
        share = (index - middle) / middle
        pose = shot.pose @ _pose(share * drift, zoom=1 - 0.01 * share)
        shots[index] = replace(shot, pose=pose, aligned_to=target)


def _shuffle(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """At random, as a counter that wraps, or as numbers that are sorted as text."""
    places = np.arange(len(shots))
    orders = [random.permutation(places), np.roll(places, random.integers(1, len(shots)))]
    if len(shots) > 10:
        orders.append(sorted(places, key=lambda place: str(place + 1)))
    shots[:] = [shots[place] for place in orders[random.integers(len(orders))]]


def _composite(shots: list[Shot], scene: Scene, random: Generator) -> None:
    """The camera's own stack, cropped and enlarged to the frames' size, follows them."""
    pose = shots[len(shots) // 2].pose @ _pose(zoom=random.uniform(0.82, 0.95))
    shots.append(Shot(None, pose, _grain(random)))


def _snapshot(shots: list[Shot], scene: Scene, random: Generator) -> None:
    photo = _photos()[random.integers(len(_PHOTOS))][:, ::-1]  # no part of any scene is mirrored
    light = (cv2.resize(photo, SIZE[::-1], interpolation=cv2.INTER_AREA) / 255) ** _GAMMA
    index = int(random.choice([0, len(shots), random.integers(len(shots))]))
    shot = Shot(None, np.eye(3), _grain(random))
    shots.insert(index, _covered(shot, np.ones(SIZE, np.float32), light))


# They are applied in this order: the shooting, then the light, then what befalls the files.
MISHAPS: dict[str, Callable[[list[Shot], Scene, Generator], None]] = {
    "restart": _restart,
    "bump": _bump,
    "wind": _wind,
    "repeats": _repeats,
    "brackets": _brackets,
    "failed-flash": _failed_flash,
    "hand": _hand,
    "crossing": _crossing,
    "flicker": _flicker,
    "led-bands": _led_bands,
    "cloud": _cloud,
    "dust": _dust,
    "padding": _padding,
    "shuffle": _shuffle,
    "composite": _composite,
    "snapshot": _snapshot,
}
