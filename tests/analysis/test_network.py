from pathlib import Path

import pytest
from footage import room, with_ball
from onnx import TensorProto, helper, save

import streamsal
from streamsal.core.geometry import overlap


def redness_model(shape, output="redness"):
    """A network that finds red things: sigmoid(4 (red − green) − 4)."""
    weights = helper.make_tensor("weights", TensorProto.FLOAT, [1, 3, 1, 1], [4, -4, 0])
    bias = helper.make_tensor("bias", TensorProto.FLOAT, [1], [-4])
    nodes = [
        helper.make_node("Conv", ["rgb", "weights", "bias"], ["odds"]),
        helper.make_node("Sigmoid", ["odds"], ["redness"]),
        helper.make_node("Identity", ["rgb"], ["colours"]),
    ]
    given = helper.make_tensor_value_info("rgb", TensorProto.FLOAT, shape)
    made = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "redness", [given], [made], [weights, bias])
    path = Path(f"{output}-{len(shape)}-{shape[-1]}.onnx").absolute()
    save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path)
    return streamsal.Config().with_values({"prior.model": str(path)})


@pytest.mark.parametrize("shape", [[1, 3, 320, 320], ["n", 3, "h", "w"]])
@pytest.mark.parametrize("output", ["redness", "odds"])
def test_another_network_decides(shape, output):
    image = with_ball(with_ball(room(), 320, colour=(220, 60, 30)), 100, radius=40)
    found = streamsal.detect(image, redness_model(shape, output)).objects
    assert len(found) == 1
    assert overlap(found[0].box, (60, 160, 140, 240)) > 0.8


def test_models_that_do_not_fit_are_explained():
    with pytest.raises(streamsal.UsageError, match="not one map"):
        streamsal.Detector(redness_model([1, 3, 64, 64], "colours"))
    with pytest.raises(streamsal.UsageError, match="height, width"):
        streamsal.Detector(redness_model([1, 64, 64, 3]))
    Path("text.onnx").write_text("hello")
    for name, message in [("text.onnx", "not an ONNX model"), ("absent.onnx", "no such model")]:
        with pytest.raises(streamsal.UsageError, match=message):
            streamsal.Detector(streamsal.Config().with_values({"prior.model": name}))
