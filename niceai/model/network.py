"""The pretrained network: loading it, and running it over crops."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from niceai.errors import UserError
from niceai.extras import ai_extra
from niceai.imaging.crop import Crop
from niceai.model.device import DEVICE
from niceai.model.maps import Activation
from niceai.model.normalisation import IMAGENET, Normalisation
from niceai.model.recipes import Recipe
from niceai.model.weights import weights_file

with ai_extra():
    import safetensors.torch
    import timm
    import torch
    from torch.nn.utils.fusion import fuse_conv_bn_eval
    from torchvision.transforms.v2 import InterpolationMode
    from torchvision.transforms.v2.functional import normalize, resize


def pretrained(name: str, folder: Path | None = None, **options: Any) -> Any:
    """A timm network with its pretrained weights, from the folder or else from Hugging Face."""
    file = weights_file(name, folder)
    source = {"file": str(file), "custom_load": False}
    try:
        return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **options)
    except (SafetensorError, RuntimeError, KeyError) as error:
        raise UserError(f"{file} does not hold the weights of timm/{name}.") from error


def backbone(recipe: Recipe, folder: Path | None = None, *, classes: int = 0) -> Any:
    return pretrained(recipe.backbone, folder, num_classes=classes, **_options(recipe))


def to_bytes(net: Any, recipe: Recipe) -> bytes:
    """The layers that the recipe reads, as safetensors. The others are cut off `net`."""
    net.prune_intermediate_layers(list(recipe.layers))
    return safetensors.torch.save({k: v.cpu().contiguous() for k, v in net.state_dict().items()})


def as_input(
    pixels: NDArray[np.uint8], side: int, normalisation: Normalisation = IMAGENET
) -> torch.Tensor:
    """Cases × rows × columns × RGB, as the networks take it."""
    images = torch.tensor(pixels).permute(0, 3, 1, 2).to(torch.float32) / 255
    images = resize(images, [side, side], InterpolationMode.BICUBIC, antialias=False)
    normalised: torch.Tensor = normalize(images, list(normalisation.mean), list(normalisation.sd))
    return normalised


class Network:
    """Runs in float32 on one core, and several threads may call it at once."""

    def __init__(self, recipe: Recipe, weights: bytes, **options: Any) -> None:
        """The `options` are timm's."""
        with torch.device("meta"):
            net = timm.create_model(recipe.backbone, num_classes=0, **_options(recipe), **options)
        net.prune_intermediate_layers(list(recipe.layers))
        try:
            net.load_state_dict(safetensors.torch.load(weights), assign=True)
        except (SafetensorError, RuntimeError) as error:
            raise UserError("The file of the model's network is damaged.") from error
        self.channels = sum(net.feature_info[layer]["num_chs"] for layer in recipe.layers)
        _fold_batch_norms(net.eval())
        _quicken_transformer(net)
        self._net = net.to(DEVICE, torch.float32, memory_format=torch.channels_last)
        self._recipe = recipe
        if DEVICE.type == "cuda":
            torch.backends.cudnn.allow_tf32 = False  # Or a GPU's scores would drift from a CPU's.

    @torch.inference_mode()
    def patches(self, batch: torch.Tensor, depth: int | None = None) -> torch.Tensor:
        """From `as_input`'s pictures to pictures × channels × rows × columns, on the device.

        With a `depth`, it stops after that many of the recipe's layers.
        """
        torch.set_num_threads(1)
        layers = self._net.forward_intermediates(
            batch.to(DEVICE, memory_format=torch.channels_last),
            indices=list(self._recipe.layers[:depth]),
            norm=True,
            stop_early=True,
            intermediates_only=True,
        )
        return torch.cat(layers, dim=1)

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Crop]) -> list[Activation]:
        recipe = self._recipe
        torch.set_num_threads(1)
        pictures = [crop.polyp if recipe.stretch else crop.pixels for crop in crops]
        batch = torch.cat([as_input(picture[None], recipe.input_side) for picture in pictures])
        grid = self.patches(batch)
        pooled = grid.mean(dim=(2, 3))
        deep = grid.amax(dim=(2, 3)) if recipe.pooling == "max" else pooled
        coarse = grid
        if recipe.grid_side < grid.shape[-1]:
            coarse = torch.nn.functional.adaptive_avg_pool2d(grid, recipe.grid_side)
        parts = (deep, pooled, coarse.permute(0, 2, 3, 1).half().contiguous())
        arrays = [part.cpu().numpy() for part in parts]
        return [Activation(*case) for case in zip(*arrays, strict=True)]


def _options(recipe: Recipe) -> dict[str, int]:
    return {"img_size": recipe.input_side} if recipe.backbone.startswith("vit") else {}


def _fold_batch_norms(net: torch.nn.Module) -> None:
    """Once its statistics are fixed, a batch norm can be part of the convolution before it."""
    for module in list(net.modules()):
        children = list(module.named_children())
        for (name, first), (following, second) in pairwise(children):
            if isinstance(first, torch.nn.Conv2d) and type(second) is torch.nn.BatchNorm2d:
                setattr(module, name, fuse_conv_bn_eval(first, second))
                setattr(module, following, torch.nn.Identity())


class _Pointwise(torch.nn.Module):
    """A linear layer over batch × tokens × channels, as a 1 × 1 convolution."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        weight, picture = self.linear.weight[..., None, None], tokens[:, None].permute(0, 3, 1, 2)
        # Dilation changes no sum here. Without it, torch keeps small batches from oneDNN.
        answer = torch.nn.functional.conv2d(picture, weight, self.linear.bias, dilation=2)
        return answer.permute(0, 2, 3, 1)[:, 0]


class _GeluInPlace(torch.nn.Module):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = torch.ops.aten.gelu_(values)
        return result


def _quicken_transformer(net: torch.nn.Module) -> None:
    """The same sums. torch gives convolutions to oneDNN, which is much faster on AMD's cores."""
    for module in list(net.modules()):
        for name, child in module.named_children():
            if isinstance(child, torch.nn.Linear):
                setattr(module, name, _Pointwise(child))
            elif isinstance(child, torch.nn.GELU):
                setattr(module, name, _GeluInPlace())
