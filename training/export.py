"""Writes a trained network as the ONNX file that ships in the wheel."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from network import FoldedConv
from onnx import TensorProto, helper, numpy_helper

SHIPPED = Path(__file__).parent.parent / "streamsal" / "fitted" / "network.onnx"


class Heads(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, image, motion):
        features = self.network.trunk(image, motion)
        return self.network.subject(*features)[0], *self.network.attention(*features)


def export(network, path=SHIPPED):
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, FoldedConv):
                layer.weight *= layer.gain
                layer.gain.fill_(1)
    buffer, names = io.BytesIO(), ("image", "motion", "subject", "gaze", "faces", "text")
    torch.onnx.export(
        Heads(network).eval(),
        (torch.zeros(1, 3, 192, 192), torch.zeros(1, 1, 48, 48)),
        buffer,
        dynamo=False,
        opset_version=17,
        input_names=names[:2],
        output_names=names[2:],
        dynamic_axes={name: {2: f"{name}_height", 3: f"{name}_width"} for name in names},
    )
    model = onnx.load_from_string(buffer.getvalue())
    _store_as_halves(model.graph)
    onnx.save(model, path)


def _store_as_halves(graph):
    """Halves the file. onnxruntime folds the casts back to float32 as it loads."""
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 1024:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(
                0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            )
