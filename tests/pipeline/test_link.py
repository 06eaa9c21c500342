import gc
import threading
import weakref
from contextlib import suppress

from streamsal.pipeline.link import ThreadLink


class Encoder:
    def write(self, link):
        link.call(self.fail)

    def fail(self):
        raise BrokenPipeError


def test_a_failed_write_frees_its_encoder_without_waiting_for_the_collector():
    link, encoder = ThreadLink(threading.Event()), Encoder()
    alive = weakref.ref(encoder)
    gc.disable()
    try:
        with suppress(BrokenPipeError):
            encoder.write(link)
        link.close()
        del encoder
        assert alive() is None
    finally:
        gc.enable()
