"""Made the files beside it, with commit b996c0f and PyTorch 2.16.

They stand for what users stored in format 1, so they must never be made again with later code.
"""

import io
import json
import pickle
import zipfile
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import torch
from torch import nn

import ndpad
import ndpad.torch

HERE = Path(__file__).parent


def whole_numbers(*shape):
    """Their sums and products are exact, so results do not depend on the machine."""
    return torch.randint(-9, 10, shape).float()


class Rules(nn.Module):
    def forward(self, x):
        wide = {2: (7, 2), 3: (-1, 9)}
        return (
            *(ndpad.pad(x, wide, mode) for mode in ("edge", "reflect", "symmetric", "wrap")),
            *(ndpad.pad(x, wide, mode) for mode in ("maximum", "minimum", "mean", "median")),
            ndpad.pad(x, wide, "antisymmetric"),
            ndpad.pad(x, {3: (-1, 0)}, "empty"),
            ndpad.pad(x, wide, {2: ("edge", "constant"), 3: ("wrap", "maximum")}),
            ndpad.pad(x, wide, constant_values={2: (1.5, -0.0), 3: (float("nan"), 7)}),
            ndpad.pad(x.long(), wide, constant_values=2**62 + 1),
            ndpad.pad(x.bfloat16(), wide, constant_values=2.5),
            ndpad.pad(x > 0, wide, constant_values=True),
            ndpad.pad(x * 1j, wide, constant_values=1 - 2j),
            ndpad.pad(x, wide, "linear_ramp"),
            ndpad.pad(x, wide, "linear_ramp", end_values=(0.1, -3)),
            ndpad.pad(x, wide, "linear_ramp", end_values=np.float32(0.1)),
            ndpad.pad(x.int(), wide, "linear_ramp", end_values=20),
            ndpad.pad(x, wide, "reflect", reflect_type="odd"),
            ndpad.pad(x, wide, "symmetric", reflect_type="odd"),
            ndpad.pad(x, wide, "mean", stat_length=(2, 4)),
            ndpad.pad(x, {2: 2, 3: 1}, "pole", lon_axis=3),
            ndpad.pad(x, {2: 2, 3: 1}, "pole_reflect", lon_axis=3),
            ndpad.pad(x, {3: 1}, interior={2: 1, 3: 2}, constant_values=4),
            ndpad.pad(x, {3: 1}, fill=(3, 0.5), channel_axis=1),
        )


class Orders(nn.Module):
    def forward(self, x):
        x = x.contiguous(memory_format=torch.channels_last)
        return (
            *(ndpad.pad(x, {3: 1}, "edge", order=order) for order in "KCF"),
            ndpad.torch.pad(x, (1, 2, 0, 1), "reflect"),
            ndpad.torch.pad(x, (-1, 2), "circular"),
            ndpad.torch.pad(x, (1, 0), value=3),
        )


class Gradients(nn.Module):
    def forward(self, x):
        widths = {2: 1, 3: (2, 0)}
        inner = x[:, :, 1:-1, 2:]
        return (
            ndpad.pad_adjoint(x, widths, "reflect"),
            ndpad.pad_adjoint(x, widths, "symmetric", reflect_type="odd", order="F"),
            ndpad.pad_adjoint(x, widths, "mean", stat_length=2),
            ndpad.pad_vjp(inner, x, widths, "maximum"),
            ndpad.pad_vjp(inner, x, widths, "median", stat_length=3),
        )


class Halo(nn.Module):
    def forward(self, x):
        first, second = x.clone(), x.clone()
        ndpad.fill_halo(first, {2: 1, 3: 1}, {2: "wrap", 3: ("edge", "reflect")})
        ndpad.fill_halo(second, {3: (2, 1)}, constant_values=5)
        return first, second


class Dynamic(nn.Module):
    def forward(self, x):
        return (
            ndpad.pad(x, {2: (x.shape[3], 1), 3: 9}, "reflect"),
            ndpad.torch.pad(x, (0, -x.shape[3] % 8), "replicate"),
            ndpad.pad_to(x, multiple={3: 8}, align="center", constant_values=2),
        )


def save_programs():
    values = {}
    for module in Rules(), Orders(), Gradients(), Halo(), Dynamic():
        name, inputs, sizes = type(module).__name__.lower(), [whole_numbers(1, 2, 5, 6)], None
        if name == "dynamic":
            inputs.append(whole_numbers(1, 2, 3, 11))
            sizes = [dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC)]
        program = torch.export.export(module, (inputs[0],), dynamic_shapes=sizes)
        for node in program.graph.nodes:
            node.meta.pop("stack_trace", None)  # It holds this machine's paths.
        saved = io.BytesIO()
        torch.export.save(program, saved)
        with (
            zipfile.ZipFile(saved) as plain,
            zipfile.ZipFile(HERE / f"{name}.pt2", "w", zipfile.ZIP_DEFLATED) as small,
        ):
            for member in plain.namelist():
                small.writestr(member, plain.read(member))
        values[name] = [(each, program.module()(each)) for each in inputs]
    save("program_values", values)


def save(name, value):
    (HERE / f"{name}.pickle").write_bytes(pickle.dumps(value))


def with_values(module, rank):
    """The module, an input with so many axes after its channels, and the output."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.copy_(whole_numbers(*parameter.shape))
        x = whole_numbers(1, 1, *(3, 4, 5)[-rank:])
        return module, x, module(x)


def save_layers():
    layers = {}
    for kind in "Constant", "Zero", "Reflection", "Replication", "Circular":
        for rank in 1, 2, 3:
            name, value = f"{kind}Pad{rank}d", [2.5] * (kind == "Constant")
            layer = getattr(ndpad.torch, name)((6, -1, 0, 1, 1, 0)[: 2 * rank], *value)
            layers[name] = with_values(layer, rank)
    Pad = ndpad.torch.Pad
    layers["Pad"] = with_values(Pad((1, 2), value=7), 2)
    layers["Pad with an option"] = with_values(Pad((0, 1, 1, 0), "mean", stat_length=2), 2)
    layers["Pad by axis"] = with_values(Pad({-1: 2}, {-1: ("wrap", "constant")}, 7), 2)
    save("layers", layers)


def save_models():
    def conv(rank, kernel=3, padding=1, **options):
        return getattr(nn, f"Conv{rank}d")(1, 1, kernel, padding=padding, **options)

    def network():
        return nn.Sequential(nn.ReflectionPad2d(1), conv(2, padding_mode="circular"), conv(2))

    convert, models = ndpad.torch.convert, {}
    by_axis = {-1: "wrap", -2: ("zeros", "symmetric"), -3: "edge"}
    for rank in 1, 2, 3:
        models[f"own mode {rank}d"] = with_values(convert(conv(rank, padding_mode="reflect")), rank)
        models[f"wrap {rank}d"] = with_values(convert(conv(rank), "wrap"), rank)
        models[f"by axis {rank}d"] = with_values(convert(conv(rank), by_axis), rank)
    for mode in "symmetric", "maximum", "zeros":
        models[mode] = with_values(convert(conv(2, padding_mode="replicate"), mode), 2)
    models["same"] = with_values(convert(conv(2, (2, 4), "same"), "reflect"), 2)
    widened = convert(conv(1), "edge")
    widened.padding = (2,)
    models["widened"] = with_values(widened, 1)
    models["network"] = with_values(convert(network()), 2)
    models["network by axis"] = with_values(convert(network(), by_axis), 2)
    save("models", models)

    model = convert(network().append(ndpad.torch.Pad({-1: 1}, "minimum")), by_axis)
    save("traced", {"traced": with_values(torch.fx.symbolic_trace(model), 2)})


def save_links():
    """Links as web/page.js writes them, with the output and the solved pad that the rules give."""
    forms = [
        ({"shape": "1, 3, 5, 6", "pad": "3, 3, 2, 1", "mode": "reflect"}, {"multiple": (8, 8)}),
        (
            {"version": "2.8", "shape": "1x3x8x8", "pad": "{-8 0 1 1}", "mode": "constant"}
            | {"goal": "target", "sizes": "11, 13", "align": "center"},
            {"target": (11, 13), "align": "center"},
        ),
        (
            {"shape": "1,3,224,224", "pad": "(\N{MINUS SIGN}1, 2, 0, 0)", "mode": "circular"}
            | {"goal": "same", "sizes": "7,7", "stride": "2", "dilation": "3"},
            {"same": (7, 7), "stride": 2, "dilation": 3},
        ),
        (
            {"framework": "numpy", "shape": "4 x 5", "pad": "[[1, +2], [0, 3]]", "mode": "wrap"}
            | {"align": "end"},
            {"multiple": (8, 8), "align": "end"},
        ),
    ]
    links = []
    for fields, goal in forms:
        call = {name: fields[name] for name in ("framework", "version", "mode") if name in fields}
        answer = ndpad.explain(fields["shape"], fields["pad"], **call)
        solved = ndpad.solve(fields["shape"], goal.pop("target", None), **goal, **call)
        link = "#" + urlencode(fields, safe=",")
        outcome = answer.error or str(answer.shape)
        links.append({"link": link, "fields": fields, "outcome": outcome, "pad": str(solved.pad)})
    (HERE / "links.json").write_text(json.dumps(links, indent=2) + "\n")


if __name__ == "__main__":
    torch.manual_seed(0)
    save_links()
    save_layers()
    save_models()
    save_programs()
