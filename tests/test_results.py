import multiprocessing
import pickle
import weakref

import cv2
from footage import demo_images

import streamsal


def test_a_result_of_a_video_pickles_whole(clip_results):
    result = clip_results[12]
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict()
    assert (copy.mask == result.mask).all() and (copy.image == result.image).all()
    assert (streamsal.qp_map(copy) == streamsal.qp_map(result)).all()


def test_a_pool_maps_detect_over_paths():
    paths = [f"{n}.png" for n in (10, 150)]
    for path in paths:
        cv2.imwrite(path, demo_images()[int(path[:-4])])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        results = pool.map(streamsal.detect, paths)
    assert [r.objects for r in results] == [streamsal.detect(path).objects for path in paths]
    assert all(result.mask.any() for result in results)


def test_kept_objects_do_not_keep_their_frame_but_still_give_masks():
    result = streamsal.detect(demo_images()[150].copy())
    objects, masks, frame = (
        result.objects,
        [o.mask for o in result.objects],
        weakref.ref(result.image),
    )
    del result
    assert frame() is None and len(objects) == 2
    for found, fitted in zip(pickle.loads(pickle.dumps(objects)), masks, strict=True):
        assert (found.mask & fitted).sum() / (found.mask | fitted).sum() > 0.9
