"""Steadiness, empty scenes, counting, entrances, cuts, and what the score is worth."""

from collections import Counter

import cv2
import numpy as np
from common import box_of, davis_masks, davis_videos, duts_check, heading, in_parallel, options, row
from footage import noisy
from photos import load

import streamsal
from streamsal.analysis.detector import warm_up
from streamsal.core.geometry import inside, overlap
from streamsal.media.read.media import Media

RATE = 25
STREET_CUTS = [30, 76, 137, 187, 242]  # model-labelled, from contact sheets


def follow(images):
    detector = streamsal.Detector()
    return [detector.update(image, n / RATE).objects for n, image in enumerate(images)]


def still_photo(photo):
    """Whether the main subject keeps one id, and how far its edges move in a frame."""
    image, random = cv2.resize(cv2.imread(str(photo)), None, fx=2, fy=2), np.random.default_rng(0)
    found = [objects[0] for objects in follow(noisy(image, random) for _ in range(50)) if objects]
    if len(found) < 2:
        return np.nan, np.nan
    return len({o.id for o in found}) == 1, np.abs(np.diff([o.box for o in found], axis=0)).mean()


def frame_of(video, index):
    return next(frame.image() for frame in Media(video).frames() if frame.index == index)


def empty_scenes(data):
    room = frame_of(data / "clips/static_camera_people_139s.mp4", 5)
    road = frame_of(data / "davis-train/videos/car-turn.mp4", 0)
    scenes = {"grey wall": np.full_like(room, 150), "dark wall": np.full_like(room, 25)}
    scenes |= {"wall": room[:200, 150:370], "floor": room[260:, :380], "road": road[400:, 100:400]}
    scenes["roadside with a post and rocks"] = road[270:, :400]
    return {name: cv2.resize(scene, (640, 360)) for name, scene in scenes.items()}


def share_without_object(scene):
    random = np.random.default_rng(0)
    drifting = (cv2.getRectSubPix(scene, (600, 340), (300 + n / 2, 180)) for n in range(50))
    return np.mean(
        [not objects for objects in follow(noisy(image, random, 6) for image in drifting)]
    )


def crossing(scene, subjects):
    """Subjects enter from either side, pause and leave. Gives (true, found) counts a frame."""
    random, counts, images = np.random.default_rng(0), [], []
    for n in range(110):
        image, shares = scene.copy(), []
        for side, (photo, mask) in enumerate(subjects):
            x, y, w, h = cv2.boundingRect(mask)
            scale = 170 / max(w, h)
            inward = np.interp(n - 15 * side, [5, 30, 65, 90], [-100, 160, 160, -100])
            centre = np.array([640 - inward if side else inward, 190])
            matrix = np.column_stack(
                [np.eye(2) * scale, centre - scale * np.array([x + w / 2, y + h / 2])]
            )
            alpha = cv2.warpAffine(mask, matrix, (640, 360)) / np.float32(255)
            image = cv2.blendLinear(
                cv2.warpAffine(photo, matrix, (640, 360)), image, alpha, 1 - alpha
            )
            shares.append(alpha.sum() * 255 / (mask.sum() * scale**2))
        images.append(noisy(image, random, 3))
        # While a subject is less than half in view, either answer is right.
        counts.append(-1 if any(0 < share < 0.5 for share in shares) else np.count_nonzero(shares))
    return list(zip(counts, map(len, follow(images)), strict=True))


def people(data):
    """A person is where the frame differs much from the empty room, which needs no labels."""
    results = streamsal.stream(data / "clips/static_camera_people_139s.mp4")
    room, visits, strays, present = None, [], Counter(), False
    table = np.zeros((432, 768), bool)
    table[55:345, 370:530] = True  # model-labelled
    for result in results:
        room = result.image if room is None else room
        changed = np.uint8(cv2.absdiff(result.image, room).max(axis=2) > 60)
        changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
        was_present, present = present, changed.mean() > 0.01
        if present:
            visits += [] if was_present else [[]]
            held = [
                inside(changed, found.box).sum() / changed.sum() for found in result.objects[:1]
            ]
            visits[-1].append(max(held, default=0) > 0.5)

        for found in result.objects:
            if inside(changed, found.box).mean() < 0.02:
                strays["table" if inside(table, found.box).mean() > 0.7 else "elsewhere"] += 1
    delays = [
        visit.index(True) / 10 if True in visit else np.inf for visit in visits if len(visit) > 10
    ]
    row("people: visits; longest wait for a box, s", f"{len(delays)}; {max(delays)}")
    row("people: frames with the person as main subject", np.mean(np.concatenate(visits)))
    row("people: boxes on the table; on anything else", "{table}; {elsewhere}".format_map(strays))


def scores_and_overlaps(video):
    pairs = zip(streamsal.stream(video, workers=1), davis_masks(video), strict=True)
    return [
        (o.score, overlap(o.box, box_of(mask))) for result, mask in pairs for o in result.objects
    ]


if __name__ == "__main__":
    data = options(__doc__).data
    warm_up(streamsal.Config())
    heading("Measure", "Result")
    stills = np.nanmean(in_parallel(still_photo, [pair[:1] for pair in duts_check(data)[::40]]), 0)
    row("still photos with noise: share with one id", stills[0])
    row("still photos with noise: px an edge moves a frame", stills[1])
    scenes = empty_scenes(data)
    for name, scene in scenes.items():
        row(f"{name}: frames with no object", share_without_object(scene))
    held_out = load(data / "duts-train", held_out=True)
    photos = [(p.image, p.mask) for p in held_out if cv2.connectedComponents(p.mask)[0] == 2]
    backdrops = [scenes[name] for name in ("wall", "floor", "road")]
    runs = [(backdrops[n % 3], photos[2 * n : 2 * n + 1 + n % 2]) for n in range(18)]
    counts = np.concatenate(in_parallel(crossing, runs))
    for count in 0, 1, 2:
        row(f"right count with {count} in view", np.mean(counts[counts[:, 0] == count, 1] == count))
    people(data)
    cuts = {
        r.frame for r in streamsal.stream(data / "clips/street_scene_cuts_640x272.mp4") if r.cut
    }
    row(
        "street: cuts found; invented",
        f"{len(cuts & {*STREET_CUTS})} of {len(STREET_CUTS)}; {len(cuts - {*STREET_CUTS})}",
    )
    scored = np.concatenate(in_parallel(scores_and_overlaps, [[v] for v in davis_videos(data)]))
    heading("Score", "Objects", "Share with box IoU above 0.5")
    for low, high in (0, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 1):
        band = scored[(scored[:, 0] > low) & (scored[:, 0] <= high), 1]
        row(f"{low} to {high}", len(band), np.mean(band > 0.5))
