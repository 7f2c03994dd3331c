import numpy as np
import pytest
import torch

from niceai.imaging.crop import crop
from niceai.imaging.synthetic import Look, draw_frame
from niceai.model import network
from niceai.model.recipes import DEFAULT
from niceai.model.weights import NoWeights
from tests.needs import skip_outside_ci


@pytest.mark.parametrize("count", [1, 16])
def test_the_quick_transformer_gives_timms_own_features(count):
    frame = draw_frame(Look(), seed=0, size=(320, 240))
    cut = crop(frame.pixels, frame.box)
    try:
        plain = network.backbone(DEFAULT).eval()
    except NoWeights as error:
        skip_outside_ci(str(error))
    with torch.no_grad():
        picture = network.as_input(cut.polyp[None], DEFAULT.input_side)
        layers = plain.get_intermediate_layers(picture, list(DEFAULT.layers), norm=True)
    found = network.Network(DEFAULT, network.to_bytes(plain, DEFAULT))([cut] * count)[-1]
    np.testing.assert_allclose(found.deep, torch.cat(layers, dim=2)[0].mean(dim=0), atol=1e-4)
    np.testing.assert_allclose(found.grid.mean(axis=(0, 1), dtype=float), found.deep, atol=0.02)
