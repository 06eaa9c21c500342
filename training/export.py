"""Writes a trained network as an ONNX file that takes bytes."""

import copy
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from batches import normalised
from network import GREY, SPREAD, FoldedConv
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

SHIPPED = Path(__file__).parent.parent / "streamsal" / "fitted"
_HEADS = ["subject", "gaze", "faces", "text"]
_LEVELS = {"scale": np.array(1 / SPREAD, np.float32), "zero_point": np.array(GREY, np.uint8)}


class Heads(torch.nn.Module):
    def __init__(self, network, attention):
        super().__init__()
        self.network, self.attention = network, attention

    def forward(self, image):
        features = self.network.trunk(image)
        others = self.network.attention(*features) if self.attention else ()
        return self.network.subject(*features)[0], *others


class Samples(quantization.CalibrationDataReader):
    def __init__(self, batches):
        images = (
            batch[kind][n]
            for batch in batches
            for kind in batch.keys() & {"crops", "frames"}
            for n in (0, -1)
        )
        self._feeds = ({"image": normalised(image[None]).numpy()} for image in images)

    def get_next(self):
        return next(self._feeds, None)


def export(network, batches, name, rounded):
    """With the heads that `batches` have labels for. If it is `rounded` to 8 bits, they also
    set the range of each layer."""
    network, attention = copy.deepcopy(network), "frames" in batches[0]
    network.settle(False)
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, FoldedConv):
                layer.weight *= layer.gain
                layer.gain = torch.ones(())
    heads = _HEADS if attention else _HEADS[:1]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "network.onnx")
        torch.onnx.export(
            Heads(network, attention).eval(),
            torch.zeros(1, 4, 192, 192),
            path,
            dynamo=False,
            opset_version=17,
            input_names=["image"],
            output_names=heads,
            dynamic_axes={
                each: {2: f"{each}_height", 3: f"{each}_width"} for each in ["image", *heads]
            },
        )
        model = _in_bytes(path, batches) if rounded else _in_halves(path)
    # Pixels as OpenCV lays them out are already the quantised input.
    model.graph.node.insert(
        0, helper.make_node("Transpose", ["image"], ["planes"], perm=[0, 3, 1, 2])
    )
    shape = [1, "height", "width", 4]
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("image", TensorProto.UINT8, shape))
    onnx.save(model, SHIPPED / f"{name}.onnx")


def _in_bytes(path, batches):
    quantization.quantize_static(
        path,
        rounded := path.with_stem("rounded"),
        Samples(batches),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "GlobalAveragePool"],
        nodes_to_exclude=["/attention/out/Conv"],  # Its maps have very different ranges.
        per_channel=True,
        reduce_range=True,  # Without VNNI, x86 processors overflow on full 8-bit weights.
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"TensorQuantOverrides": {"image": [_LEVELS]}},
    )
    model = onnx.load(rounded)
    quantising = next(node for node in model.graph.node if "image" in node.input)
    model.graph.node.remove(quantising)
    _rename(model.graph, quantising.output[0], "planes")
    return model


def _in_halves(path):
    """Halves the file. onnxruntime folds the casts back to float32 as it loads."""
    graph = (model := onnx.load(path)).graph
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 1024:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(
                0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            )
    _rename(graph, "image", "levels")
    graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in _LEVELS.items()
    )
    graph.node.insert(0, helper.make_node("DequantizeLinear", ["planes", *_LEVELS], ["levels"]))
    return model


def _rename(graph, old, new):
    for node in graph.node:
        node.input[:] = [new if name == old else name for name in node.input]
