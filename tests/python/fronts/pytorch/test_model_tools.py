"""Tools that copy, rebuild or compile a converted model must carry its mode, or fail."""

import copy
import io
import pickle
import weakref

import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.ao import quantization
from torch.ao.quantization import quantize_fx
from torch.fx.experimental.optimization import fuse, optimize_for_inference
from torch.jit._freeze import freeze
from torch.jit._script import script  # PyTorch 2.16 has no public name for it.
from torch.jit._trace import trace
from torch.nn.utils import parametrizations
from torch.utils.checkpoint import checkpoint
from torch.utils.mkldnn import to_mkldnn

import ndpad
from ndpad.torch import convert, reroute

IMAGE = torch.tensor([[[[1.0, 2, 9], [3, 4, 0], [8, 1, 5]]]])
ROW = torch.tensor([[[1.0, 2, 3, 4]]])
TILING = {-1: "wrap", -2: "zeros"}
TORCH_MODES = ["reflect", "replicate", "circular"]
OTHER_MODES = ["symmetric", "maximum", TILING]
every_mode = pytest.mark.parametrize("mode", TORCH_MODES + OTHER_MODES, ids=str)


def summing(rank=2, kernel=3, padding=1, **options):
    conv = getattr(nn, f"Conv{rank}d")(1, 1, kernel, padding=padding, bias=False, **options)
    nn.init.ones_(conv.weight)
    return conv


def sums(mode):
    padded = ndpad.pad(IMAGE.numpy(), {2: 1, 3: 1}, mode)
    return F.conv2d(torch.from_numpy(padded), torch.ones(1, 1, 3, 3))


def block(mode):
    """Its other layers leave these sums as they are."""
    return convert(nn.Sequential(summing(), nn.BatchNorm2d(1, eps=1e-9), nn.ReLU()), mode).eval()


def rebuilt(conv):
    names = "in_channels out_channels kernel_size stride padding dilation groups padding_mode"
    new = nn.Conv2d(**{name: getattr(conv, name) for name in names.split()}, bias=False)
    new.load_state_dict(conv.state_dict())
    return new


def saved_and_loaded(module):
    file = io.BytesIO()
    torch.save(module, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


def replica(conv):
    """As DataParallel makes one."""
    new = conv._replicate_for_data_parallel()
    new.weight, new.bias = conv.weight.detach(), None
    return new


COPIERS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda conv: pickle.loads(pickle.dumps(conv)),
    "save": saved_and_loaded,
    "replica": replica,
    "weight_norm": lambda conv: copy.deepcopy(parametrizations.weight_norm(conv)),
    "old weight_norm": lambda conv: copy.copy(nn.utils.weight_norm(conv)),
    "fused": lambda conv: nn.utils.fuse_conv_bn_eval(conv.eval(), block("zeros")[1]),
}


@pytest.mark.parametrize("copier", COPIERS)
@every_mode
def test_a_copy_stands_alone(copier, mode):
    original = convert(summing(), mode)
    other = COPIERS[copier](original)
    original.padding_mode = "zeros"
    torch.testing.assert_close(other(IMAGE), sums(mode))
    torch.testing.assert_close(original(IMAGE), sums("zeros"))
    del original
    torch.testing.assert_close(other(IMAGE), sums(mode))
    other.padding_mode = "minimum"  # Only ndpad has it.
    torch.testing.assert_close(other(IMAGE), sums("minimum"))


def test_copies_keep_what_is_shared_and_what_is_patched():
    conv = convert(summing(), "symmetric")
    model = nn.Sequential(conv, conv, copy.copy(conv))
    for other in copy.deepcopy(model), saved_and_loaded(model):
        assert other[0] is other[1]
        assert other[0].weight is other[2].weight is not conv.weight
    freed = weakref.ref(copy.deepcopy(conv))
    assert freed() is None
    conv._conv_forward = F.conv2d
    for copier in copy.copy, copy.deepcopy, replica:
        assert copier(conv)(IMAGE).tolist() == [[[[33]]]]


@pytest.mark.parametrize("first", ["circular", "symmetric", {-1: ("edge", "wrap")}], ids=str)
@pytest.mark.parametrize("undone", [False, True])
def test_a_later_assignment_wins(first, undone):
    conv = convert(summing(1), first)
    if undone:
        assert vars(convert(conv, "zeros")).keys() == vars(summing(1)).keys()
    for mode, expected in ("circular", [7, 6, 9, 8]), ("zeros", [3, 6, 9, 7]):
        conv.padding_mode = mode
        assert conv(ROW).tolist() == convert(conv)(ROW).tolist() == [[expected]]


@pytest.mark.parametrize(
    ("mode", "padding", "shown"),
    [
        ("wrap", 1, "circular"),
        ({-1: "edge", -2: "replicate"}, 1, "replicate"),
        (TILING, (0, 1), "circular"),
        (TILING, 1, "constant constant wrap wrap"),
        ("mean", 1, "mean"),
    ],
)
def test_padding_mode_and_repr_show_the_mode(mode, padding, shown):
    conv = convert(summing(padding=padding), mode)
    assert type(conv) is nn.Conv2d
    assert conv.padding_mode == shown
    assert repr(conv).endswith(f"padding_mode={shown})")


def test_a_malformed_padding_mode():
    conv = convert(summing(), "wrap")
    conv.padding_mode = "wrap edge"
    with pytest.raises(ValueError, match="'wrap edge' must be one mode, or one for each of 4"):
        conv(IMAGE)


def test_the_widths_stay_through_each_change_of_mode():
    same = summing(1, 2, "same")
    same.dilation = (3,)
    causal = summing(1, padding_mode="reflect")
    causal._reversed_padding_repeated_twice = (2, 0)
    for conv, widths in (same, (1, 2)), (causal, (2, 0)):
        for mode in "wrap", "zeros", "symmetric", "reflect":
            expected = F.conv1d(
                ndpad.pad(ROW, {2: widths}, mode), conv.weight, None, 1, 0, conv.dilation
            )
            assert torch.equal(convert(conv, mode)(ROW), expected)
        assert torch.equal(nn.Conv1d._conv_forward(conv, ROW, conv.weight, None), expected)


@every_mode
def test_a_lazy_convolution(mode):
    lazy = convert(nn.LazyConv2d(1, 3, padding=1, bias=False), mode)
    for conv in copy.deepcopy(lazy), lazy:
        conv(IMAGE)
        nn.init.ones_(conv.weight)
        assert torch.equal(script(copy.copy(conv))(IMAGE), sums(mode))


def in_onnx_runtime(model):
    proto = torch.onnx.export(model, (IMAGE,), dynamo=True, verbose=False).model_proto
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    name = session.get_inputs()[0].name
    return lambda x: torch.from_numpy(session.run(None, {name: x.numpy()})[0])


def traced(model):
    result = trace(model, IMAGE)
    assert "ndpad::" not in str(result.inlined_graph)
    return result


COMPILERS = {
    "script": script,
    "freeze": lambda model: freeze(script(model)),
    "trace": traced,
    "fx": lambda model: saved_and_loaded(fuse(model)),
    "export": lambda model: torch.export.export(model, (IMAGE,)).module(),
    "strict export": lambda model: torch.export.export(model, (IMAGE,), strict=True).module(),
    "onnx": in_onnx_runtime,
}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("mode", ["circular", "maximum", TILING], ids=str)
def test_compilers_carry_the_mode(compiler, mode):
    torch.testing.assert_close(COMPILERS[compiler](block(mode))(IMAGE), sums(mode))


def test_exporting_a_shared_and_parametrised_convolution():
    conv = convert(parametrizations.weight_norm(summing()), "symmetric")
    model = nn.Sequential(conv, conv)
    torch.testing.assert_close(COMPILERS["export"](model)(IMAGE), model(IMAGE))


def test_torch_compile_follows_each_module_and_each_assignment():
    def run(model):
        return model(IMAGE.to(next(model.parameters()).dtype).to(next(model[0].parameters()).dtype))

    compiled = torch.compile(run, backend="aot_eager", fullgraph=True)
    first, second = block("symmetric")[:1], block(TILING)[:1]
    assert torch.equal(compiled(first), sums("symmetric"))
    assert torch.equal(compiled(second), sums(TILING))
    first[0].padding_mode = "reflect"
    assert torch.equal(compiled(first), sums("reflect"))


@every_mode
def test_rebuilding_from_the_attributes(mode):
    conv = convert(summing(), mode)
    if mode in TORCH_MODES:
        assert torch.equal(rebuilt(conv)(IMAGE), sums(mode))
    else:
        with pytest.raises(ValueError, match="padding_mode"):
            rebuilt(conv)


def to_reference(model):
    return quantize_fx.convert_to_reference_fx(prepared_by_fx(model, fused=False, training=False))


@pytest.mark.parametrize("tool", [to_mkldnn, optimize_for_inference, to_reference])
@every_mode
def test_tools_that_ignore_padding_mode_are_refused(tool, mode):
    with pytest.raises(ValueError, match="would pad with zeros in place of"):
        tool(block(mode))


def test_they_take_a_model_that_pads_with_zeros_again():
    model = block("wrap")
    model[0].padding_mode = "zeros"
    torch.testing.assert_close(to_mkldnn(model)(IMAGE.to_mkldnn()).to_dense(), sums("zeros"))


def prepared_eagerly(model, fused, training):
    model = nn.Sequential(quantization.QuantStub(), *model, quantization.DeQuantStub())
    model.qconfig = quantization.default_qat_qconfig if training else quantization.default_qconfig
    if fused:
        fuser = quantization.fuse_modules_qat if training else quantization.fuse_modules
        model = fuser(model.train(training), [["1", "2", "3"]])
    prepare = quantization.prepare_qat if training else quantization.prepare
    return prepare(model.train(training)).eval()


def prepared_by_fx(model, fused, training):
    qconfig = quantization.default_qat_qconfig if training else quantization.default_qconfig
    prepare = quantize_fx.prepare_qat_fx if training else quantize_fx.prepare_fx
    mapping = quantization.QConfigMapping().set_global(qconfig)
    return prepare((model if fused else model[:1]).train(training), mapping, (IMAGE,)).eval()


@pytest.mark.parametrize(
    ("prepare", "finish"),
    [(prepared_eagerly, quantization.convert), (prepared_by_fx, quantize_fx.convert_fx)],
)
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("training", [False, True])
@every_mode
def test_quantisation(prepare, finish, fused, training, mode):
    def quantised():
        model = prepare(block(mode), fused, training)
        torch.testing.assert_close(model(IMAGE), sums(mode), atol=1, rtol=0)
        return finish(model)

    if mode == "reflect":  # PyTorch's quantised convolutions have no other.
        torch.testing.assert_close(quantised()(IMAGE), sums(mode), atol=1, rtol=0)
    else:
        with pytest.raises(ValueError, match="padding_mode"):
            quantised()


def test_a_quantised_model_cannot_change_its_mode():
    model = prepared_eagerly(block("zeros"), fused=True, training=False)
    model(IMAGE)
    with pytest.raises(TypeError, match="1 is quantized, which fixes its mode"):
        convert(quantization.convert(model), "reflect")


def test_a_patched_forward_changes_its_mode():
    conv = summing()
    conv.forward = lambda input: F.conv2d(input, conv.weight, padding=1)
    assert torch.equal(convert(conv, "wrap")(IMAGE), sums("wrap"))


@pytest.mark.parametrize("mode", ["constant", *TORCH_MODES])
@pytest.mark.parametrize("recomputation", [reroute, torch.enable_grad])
def test_a_checkpoint_inside_reroute(mode, recomputation):
    def function(x):
        return (2 * F.pad(x, (1, 1), mode)[..., :-2]).sin()

    row = ROW.clone().requires_grad_()
    with reroute():
        contexts = torch.enable_grad(), recomputation()
        result = checkpoint(function, row, use_reentrant=False, context_fn=lambda: contexts)
    grads = [torch.autograd.grad(each.sum(), row) for each in (result, function(row))]
    torch.testing.assert_close(*grads)
