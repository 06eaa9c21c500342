import pytest

import streamsal


@pytest.mark.parametrize("name", ["detect", "stream", "process", "batch"])
def test_outputs_in_the_place_of_the_config_are_refused(name, clip):
    with pytest.raises(streamsal.UsageError, match="Config, not Outputs"):
        getattr(streamsal, name)(clip, streamsal.Outputs(jsonl="boxes.jsonl"))


def test_every_public_name_loads_and_is_offered_for_completion():
    for name in streamsal.__all__:
        assert getattr(streamsal, name).__name__ == name and name in dir(streamsal)
