"""Every setting, declared once with its default, range and meaning."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from difflib import get_close_matches
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from streamsal.core.host import bundled
from streamsal.core.zones import Place, parse_box, parse_point
from streamsal.errors import UsageError, cause

PRESETS = ("default", "fast", "papers")
_MOST_PLACES = 64
Value = TypeVar("Value")


def setting(default: Value, meaning: str, low: float = 0, high: float = 1) -> Value:
    return field(default=default, metadata={"meaning": meaning, "range": (low, high)})


def weight(default: float, cue: str) -> float:
    return setting(default, f"Weight of {cue}", -20, 20)


def places(parse: Callable[[str], Place], meaning: str) -> tuple[str, ...]:
    return field(default=(), metadata={"meaning": meaning, "parse": parse})


@dataclass(frozen=True)
class Grid:
    side: int = setting(120, "Video maps have the area of a square of this side", 64, 512)
    photo_side: int = setting(176, "The same for photos", 64, 512)


@dataclass(frozen=True)
class Keyframes:
    interval: float = setting(0.6, "Seconds of source time between keyframes", 0, 60)
    notice: float = setting(0.2, "The same once something new may have appeared", 0, 60)
    cut_threshold: float = setting(0.28, "Unexplained change that makes a cut", 0.01, 10)
    skip_unchanged: bool = setting(True, "Repeat the result while the picture stands still")


@dataclass(frozen=True)
class Prior:
    enabled: bool = setting(True, "Use the network; without it, the papers' methods decide alone")
    model: str = setting("", "Another ONNX network; empty for the built-in one")
    size: int = setting(160, "That network's input has the area of a square of this side", 32, 2048)
    frame_size: int = setting(288, "The same for the built-in one, on a whole frame", 32, 2048)
    photo_size: int = setting(224, "The same for either, to find a photo's subjects", 32, 2048)
    second_looks: int = setting(2, "Subjects given a closer look on each keyframe", 0, 16)
    second_look_size: int = setting(176, "Input side for that look in video, ± a fifth", 32, 2048)
    drift: float = setting(8.0, "Lab error along outlines that calls for an early look", 0, 1000)
    mean: tuple[float, ...] = setting((0.485, 0.456, 0.406), "Taken from RGB in 0–1", -255, 255)
    std: tuple[float, ...] = setting((0.229, 0.224, 0.225), "Then divides it", 0.001, 255)


@dataclass(frozen=True)
class Bayes:
    enabled: bool = setting(True, "Use windowed Bayesian saliency")
    step: float = setting(0.1, "Step between windows, as a share of the longer side", 0.01, 0.25)
    fixed_prior: float = setting(
        0.0, "One prior for all windows (Rahtu: 0.25); 0 for none", 0, 0.99
    )


@dataclass(frozen=True)
class Regions:
    scale: float = setting(30.0, "Felzenszwalb's k; larger gives larger regions", 0, 10000)
    min_area: float = setting(0.001, "Smallest region, as a share of the frame", 0.0005, 0.1)
    cluster_threshold: float = setting(15.0, "Lab distance within which regions cluster", 0, 200)
    surround_weight: float = setting(1.0, "Weight of centre-surround in Eq. 7", 0, 100)
    distribution_weight: float = setting(1.0, "Weight of colour distribution in Eq. 7", 0, 100)
    bayes_weight: float = setting(2.0, "Weight of Bayes in Eq. 7, without the network", 0, 100)
    grow: bool = setting(True, "Grow objects from seeds; otherwise each is a single region")


@dataclass(frozen=True)
class Fusion:
    """Log-odds weights of the cues. `training/fit_fusion.py` fits them frame by frame, which
    overrates memory and the whole view, so some of their weight is moved to the second look."""

    bias: float = weight(-1.2, "a constant")
    network: float = weight(0.12, "the network's view of the whole frame")
    second_look: float = weight(0.9, "its view around each subject")
    memory: float = weight(0.15, "its views on earlier keyframes")
    regions: float = weight(0.51, "Liang's region saliency")
    motion: float = weight(2.66, "leftover motion")
    stillness: float = weight(-2.73, "standing still while the subjects move")
    contrast: float = weight(0.52, "Park and Yu's contrast")
    bayes: float = weight(0.75, "windowed Bayesian saliency")
    people: float = weight(4.0, "the head and chest below a face")
    chosen: float = weight(6.0, "the subject that the user follows")


@dataclass(frozen=True)
class Objects:
    max_count: int = setting(3, "Most objects in a frame", 1, 64)
    min_score: float = setting(0.8, "Score that a new object needs")
    min_area: float = setting(0.001, "Smallest object, as a share of the frame")
    min_face_score: float = setting(0.44, "Score that a new face needs", 0.3, 1)
    min_text_score: float = setting(0.55, "Score that a new line of text needs", 0.3, 1)
    min_contrast: float = setting(8.0, "Lab contrast needed without the network", 0, 200)
    contrast_share: float = setting(0.4, "And this share of the best region's contrast")
    memory: float = setting(1.5, "Seconds for which a hidden object keeps its id", 0, 60)
    switch_ratio: float = setting(1.5, "How much stronger a new main subject must be", 1, 100)


@dataclass(frozen=True)
class Focus:
    ignore: tuple[str, ...] = places(
        parse_box, "Boxes in which nothing is a subject, a face or text"
    )
    protect: tuple[str, ...] = places(
        parse_box, "Boxes kept at full quality, and whole in a reframe"
    )
    follow: tuple[str, ...] = places(parse_point, "Points, X,Y or X,Y@SECONDS, on the main subject")


@dataclass(frozen=True)
class Roi:
    strength: float = setting(6.0, "QP steps given up by the background", 0, 25)
    margin: float = setting(0.02, "Band around a subject, as a share of the longer side", 0, 0.5)
    release: float = setting(0.2, "Seconds over which protection fades", 0, 60)


@dataclass(frozen=True)
class Reframe:
    look_ahead: float = setting(4.0, "Seconds of a file that the plan sees coming", 0, 30)
    margin: float = setting(0.12, "The higher, the more the crop centres its subject", 0, 0.5)


@dataclass(frozen=True)
class Decoder:
    skip_loop_filter: bool = setting(False, "Decode more roughly when no picture is put out")


@dataclass(frozen=True)
class Config:
    """Immutable settings. Start from `Config()` or a preset; the `with_` methods give copies."""

    grid: Grid = Grid()
    keyframes: Keyframes = Keyframes()
    prior: Prior = Prior()
    bayes: Bayes = Bayes()
    regions: Regions = Regions()
    fusion: Fusion = Fusion()
    photo_fusion: Fusion = Fusion(
        bias=-1.32,
        network=0.51,
        second_look=0.51,
        memory=0.0,
        regions=0.0,
        motion=0.0,
        stillness=0.0,
        contrast=0.24,
        bayes=0.61,
    )
    objects: Objects = Objects()
    focus: Focus = Focus()
    roi: Roi = Roi()
    reframe: Reframe = Reframe()
    decoder: Decoder = Decoder()

    def __post_init__(self) -> None:
        for key, value, declared in self.settings():
            if not _is_valid(value, declared):
                raise UsageError(f"{key} must be {describe(declared)}, not {value!r}")
            for text in value if "parse" in declared.metadata else ():
                declared.metadata["parse"](text)

    @classmethod
    def preset(cls, name: str) -> Self:
        if name not in PRESETS:
            raise UsageError(f"unknown preset {name!r}; choose from {', '.join(PRESETS)}")
        return cls().with_file(bundled("configs") / f"{name}.toml")

    def with_file(self, path: str | PathLike[str]) -> Self:
        """Overrides from TOML. A model named there is found relative to the file."""
        try:
            values = dict(_flattened(tomllib.loads(Path(path).read_text("utf-8-sig"))))
            if (model := values.get("prior.model")) and isinstance(model, str):
                values["prior.model"] = str(Path(path).parent / model)
            return self.with_values(values)
        except UnicodeError:
            raise UsageError(f"{path}: not UTF-8 text, which TOML must be") from None
        except (OSError, ValueError) as error:
            raise UsageError(f"{path}: {cause(error)}") from None

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """Overrides by dotted key, such as `{"objects.max_count": 1}`."""
        known = {key: declared for key, _, declared in self.settings()}
        sections = {section.name: getattr(self, section.name) for section in fields(self)}
        for key, value in _flattened(values):
            if key not in known:
                nearest = get_close_matches(key, known, 1, cutoff=0)[0]
                raise UsageError(f"unknown setting {key!r}; the nearest is {nearest!r}")
            section, name = key.split(".")
            value = _as_texts(value) if "parse" in known[key].metadata else value
            value = tuple(value) if isinstance(value, list) else value
            sections[section] = replace(sections[section], **{name: value})
        return replace(self, **sections)

    def settings(self) -> Iterator[tuple[str, Any, Field[Any]]]:
        """Each setting's dotted key, value and declaration."""
        for section in fields(self):
            group = getattr(self, section.name)
            if not is_dataclass(group):
                raise UsageError(f"{section.name} is a group of settings; use with_values")
            for declared in fields(group):
                yield f"{section.name}.{declared.name}", getattr(group, declared.name), declared


def describe(declared: Field[Any]) -> str:
    """The values that a setting takes, in words."""
    if "parse" in declared.metadata:
        return f"a list of up to {_MOST_PLACES} texts"
    span = "from {:g} to {:g}".format(*declared.metadata["range"])
    kinds: dict[type, str] = {
        bool: "true or false",
        str: "text",
        int: f"a whole number {span}",
        float: f"a number {span}",
        tuple: f"three numbers {span}",
    }
    return kinds[type(declared.default)]


def _is_valid(value: Any, declared: Field[Any]) -> bool:
    if "parse" in declared.metadata:
        texts = isinstance(value, tuple) and all(isinstance(text, str) for text in value)
        return texts and len(value) <= _MOST_PLACES
    kind: type = type(declared.default)
    low, high = declared.metadata["range"]
    if kind in (bool, str):
        return isinstance(value, kind)
    if kind is tuple and not (isinstance(value, tuple) and len(value) == 3):
        return False
    return all(
        isinstance(number, int if kind is int else int | float)
        and not isinstance(number, bool)
        and low <= number <= high
        for number in (value if kind is tuple else [value])
    )


def _as_texts(value: Any) -> Any:
    """One place or a list of them, each as text or as a list of its coordinates."""
    if isinstance(value, str) or (isinstance(value, list | tuple) and _are_numbers(value)):
        value = [value]
    if not isinstance(value, list | tuple):
        return value
    return [",".join(map(str, each)) if isinstance(each, list | tuple) else each for each in value]


def _are_numbers(values: Sequence[Any]) -> bool:
    return bool(values) and all(isinstance(value, Real) for value in values)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
