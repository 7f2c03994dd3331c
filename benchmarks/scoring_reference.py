"""The published recipe as one would first write it: one image at a time, autograd, pyradiomics."""

import logging
from typing import Any

import numpy as np
import safetensors.torch
import SimpleITK
import torch
from numpy.typing import NDArray
from PIL import Image
from radiomics.featureextractor import RadiomicsFeatureExtractor
from torchvision.models import resnet50

from niceai.imaging.crop import SIDE, Crop
from niceai.model.colour import colour_features
from niceai.model.features import RADIOMICS, RADIOMICS_FAMILIES
from niceai.model.fitted import FittedModel
from niceai.model.linear import Floats
from niceai.model.network import as_input


class Straightforward:
    def __init__(self, model: FittedModel, weights: bytes) -> None:
        self.model = model
        self.net = resnet50(num_classes=1).eval()
        head = {
            "fc.weight": torch.tensor(model.head.weights.T),
            "fc.bias": torch.tensor(model.head(np.zeros_like(model.head.centre))),
        }
        self.net.load_state_dict(safetensors.torch.load(weights) | head)
        self.net.layer4.register_forward_hook(self._keep)
        logging.getLogger("radiomics").setLevel(logging.ERROR)
        self.extractor = RadiomicsFeatureExtractor(force2D=True, binWidth=25)
        self.extractor.disableAllFeatures()
        for family in RADIOMICS_FAMILIES:
            self.extractor.enableFeatureClassByName(family)

    def _keep(self, _module: Any, _inputs: Any, output: torch.Tensor) -> None:
        output.retain_grad()
        self.grid: Any = output

    def __call__(self, crop: Crop) -> tuple[Floats, NDArray[np.bool_], Floats]:
        """The NICE scores, the mask, and the radiomics and colour features."""
        self.net.zero_grad()
        log_odds = self.net(as_input(crop.pixels[None], SIDE))[0, 0]
        (log_odds if log_odds > 0 else -log_odds).backward()
        grid = self.grid.detach()
        evidence = (self.grid.grad.mean(dim=(2, 3), keepdim=True) * grid).sum(dim=1, keepdim=True)
        fine = torch.nn.functional.interpolate(evidence, SIDE, mode="bilinear")[0, 0].numpy()
        mask = crop.inside & (fine >= np.median(fine[crop.inside]))

        grey = np.asarray(Image.fromarray(crop.pixels).convert("L"), float)
        found = self.extractor.execute(
            SimpleITK.GetImageFromArray(grey[None]),
            SimpleITK.GetImageFromArray(mask[None].astype(np.uint8)),
        )
        radiomics = [float(found[f"original_{name}"]) for name in RADIOMICS]
        scores = np.clip(self.model.regressions(grid.amax(dim=(2, 3))[0].numpy()), 0, 5)
        return scores, mask, np.concatenate([radiomics, colour_features(crop, mask)])
