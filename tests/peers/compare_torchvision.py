"""Checks gambit-resnet18 against torchvision's ResNet-18, and our files against safetensors.

write FILE: saves a torchvision ResNet-18 with seeded weights and statistics.
compare FILE NET ONNX: the net that was started from FILE must compute what torchvision does.
"""

import sys

import onnxruntime
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torchvision.models import resnet18


def write(path):
    resnet = resnet18()
    for module in resnet.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            for tensor in (module.weight, module.running_var):
                tensor.data.uniform_(0.5, 1.5)
            for tensor in (module.bias, module.running_mean):
                tensor.data.uniform_(-0.2, 0.2)
    save_file(resnet.state_dict(), path)


def compare(path, net_path, onnx_path):
    resnet = resnet18().eval()
    resnet.load_state_dict(load_file(path))
    net = load_file(net_path)
    features = (torch.rand(3, 833) < 0.08).float()
    with torch.no_grad():
        pixels = F.linear(features, net["pixels.weight"], net["pixels.bias"])
        classes = resnet(pixels.view(-1, 32, 32, 3).permute(0, 3, 1, 2))
        want = F.linear(classes, net["coordinates.weight"], net["coordinates.bias"])
    (got,) = onnxruntime.InferenceSession(onnx_path).run(None, {"features": features.numpy()})
    error = float((torch.from_numpy(got) - want).norm() / want.norm())
    print(f"relative error {error:.1e}")
    assert error < 1e-4


torch.manual_seed(0)
torch.set_num_threads(1)
{"write": write, "compare": compare}[sys.argv[1]](*sys.argv[2:])
