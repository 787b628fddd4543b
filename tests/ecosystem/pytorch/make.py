#!/usr/bin/env python3
"""Export small networks with random weights by both of PyTorch's exporters, and record what PyTorch computes.

make.py [FOLDER [SCALE]] needs torch, onnx, onnxscript and transformers.
A SCALE of 16 gives about the samples' sizes.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import torch
import transformers
from torch import nn


class Recurrent(nn.Module):
    def __init__(self, symbols, cells):
        super().__init__()
        self.cell = nn.LSTM(symbols, cells, batch_first=True)
        self.out = nn.Linear(cells, symbols)

    def forward(self, x):
        return self.out(self.cell(x)[0])


class Attention(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.token = nn.Parameter(torch.randn(1, 1, width))
        self.layer = nn.TransformerEncoderLayer(width, 2, width, batch_first=True)

    def forward(self, x):
        return self.layer(torch.cat([self.token.expand(x.shape[0], -1, -1), x], 1))


class Padded(nn.Module):
    """A model of Hugging Face's, in which the token 0 pads."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return self.model(input_ids=x, attention_mask=x != 0)[0]


def language_models(width):
    sizes = {"vocab_size": 9, "hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"max_position_embeddings": 6, "initializer_range": 0.5, "use_cache": False}
    bert = transformers.BertConfig(intermediate_size=width, **sizes)
    gpt = transformers.GPT2Config(n_inner=width, attn_implementation="eager", **sizes)
    tokens = torch.tensor([[3, 1, 4, 1, 5], [2, 7, 8, 0, 0], [6, 0, 0, 0, 0]])
    return {
        "bert": (Padded(transformers.BertModel(bert, add_pooling_layer=False)), tokens),
        "gpt": (Padded(transformers.GPT2Model(gpt)), tokens),
    }


def networks(scale):
    side = 16 if scale == 1 else 28
    features = 3 * scale * ((side - 12) // 4) ** 2
    first = [nn.Conv2d(1, 2 * scale, 5), nn.ReLU(), nn.MaxPool2d(2)]
    second = [nn.Conv2d(2 * scale, 3 * scale, 5), nn.Tanh(), nn.MaxPool2d(2), nn.Flatten()]

    norm = nn.GroupNorm(2, 4)
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    upsample = nn.Upsample(scale_factor=1.5, mode="bilinear", align_corners=True)

    def classifier(inputs):
        return [nn.Linear(inputs, 8 * scale), nn.ReLU(), nn.Linear(8 * scale, 10)]

    return {
        "mlp": (nn.Sequential(nn.Flatten(), *classifier(side * side // 4)), (1, side // 2, side // 2)),
        "lenet": (nn.Sequential(*first, *second, *classifier(features)), (1, side, side)),
        "lstm": (Recurrent(4 * scale, 8 * scale), (5 * scale, 4 * scale)),
        "attention": (Attention(6 * scale), (4, 6 * scale)),
        "images": (nn.Sequential(nn.Conv2d(2, 4, 3, padding=1, padding_mode="reflect"), norm, upsample), (2, 5, 3)),
        "adaptive": (nn.AdaptiveAvgPool2d((5, 3)), (2, 8, 11)),
        **language_models(6 * scale),
    }


def main(folder=Path(__file__).parent, scale=1):
    torch.manual_seed(1)
    for name, (network, shape) in networks(int(scale)).items():
        rows = shape if torch.is_tensor(shape) else torch.randn(3, *shape)
        np.savez(Path(folder, f"{name}.npz"), input=rows.numpy(), output=network.eval()(rows).detach().numpy())
        # The older exporter refuses pooling whose windows differ.
        for exporter in ("dynamo",) if name == "adaptive" else ("script", "dynamo"):
            path = Path(folder, f"{name}-{exporter}.onnx")
            free = {"dynamic_axes": {"x": {0: "batch"}}} if exporter == "script" else {"external_data": False}
            torch.onnx.export(network, (rows,), path, input_names=["x"], dynamo=exporter == "dynamo", **free)
            model = onnx.load(path)
            # Stack traces name the machine's folders.
            for part in (model.graph, *model.graph.node):
                part.ClearField("metadata_props")
                part.ClearField("doc_string")
            onnx.save(model, path)


if __name__ == "__main__":
    main(*sys.argv[1:])
