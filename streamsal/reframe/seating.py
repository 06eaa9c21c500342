"""The people who stay in their places."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from streamsal.core.arrays import Floats
from streamsal.core.geometry import covered
from streamsal.reframe.evidence import EQUAL, Beat, around
from streamsal.reframe.framing import heads, interest_in

_COUNTED = 0.3  # the face weight below which a face is too small to be anyone's
_SAME_PLACE = 0.4  # of a head, inside the first one that was seen there
_PRESENT = 0.6  # of the beats
_COMPANION = 0.68  # of the largest face's height
_NOTICED = 0.2  # of the interest in whoever has the most


@dataclass(frozen=True, eq=False)
class Person:
    place: Floats  # the box that the head stays in
    face: float  # its height in pixels
    interest: float


def seated(beats: Sequence[Beat]) -> list[Person]:
    """The largest face first."""
    places: list[list[tuple[Floats, float]]] = []
    sampled = beats[::2]
    for beat in sampled:
        for head, face, weight in zip(heads(beat), beat.faces, beat.face_weights, strict=True):
            if weight > _COUNTED:
                seen = next(
                    (each for each in places if covered(head, each[0][0]) > _SAME_PLACE), []
                )
                if not seen:
                    places.append(seen)
                seen.append((head, face[3] - face[1]))
    people = []
    for seen in places:
        if len(seen) >= _PRESENT * len(sampled):
            place = around(np.array([head for head, _ in seen]))
            interest = np.mean([interest_in(beat, place[None]) for beat in beats[::5]])
            people.append(
                Person(place, float(np.median([tall for _, tall in seen])), float(interest))
            )
    return sorted(people, key=lambda person: -person.face)


def foreground(people: Sequence[Person]) -> list[Person]:
    """Those of `seated` who are about as near as the nearest."""
    return [person for person in people if person.face >= _COMPANION * people[0].face]


def noticed(people: Sequence[Person]) -> list[Person]:
    """Those of `seated` who are no bystanders: in the front row, or looked at.

    A row that runs away from the camera goes on while each face is nearly as large as the last.
    """
    most = max((person.interest for person in people), default=0)
    steps = takewhile(lambda pair: pair[1].face > EQUAL * pair[0].face, pairwise(people))
    row = 1 + len(list(steps))
    return [*people[:row], *(each for each in people[row:] if each.interest > _NOTICED * most)]


def places_of(people: Sequence[Person]) -> Floats:
    return np.array([person.place for person in people]).reshape(-1, 4)
