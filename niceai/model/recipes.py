"""The settings of the pipeline. A recipe is nothing more than a set of them."""

from dataclasses import dataclass
from typing import Literal

from niceai.errors import UserError
from niceai.model.features import COLOUR, INTERPRETABLE, RADIOMICS


@dataclass(frozen=True)
class Recipe:
    name: str
    backbone: str
    """The pretrained network, by its name in timm and on Hugging Face (under `timm/`)."""
    input_side: int
    stretch: bool
    """Stretch the box to a square for the network, instead of showing it the black padding."""
    layers: tuple[int, ...]
    """The stages or blocks, counted from 0, whose channels are the deep features."""
    pooling: Literal["max", "mean"]
    """How a channel's grid becomes one deep feature."""
    max_epochs: int
    """Of fine-tuning on A. With 0 the backbone stays frozen."""
    regression: Literal["selection", "ridge"]
    """The three published selections, or a ridge on every deep feature."""
    interpretable: tuple[str, ...]
    unexplained_penalty: float = 0.0
    """For the ridge: the cost of variance that the interpretable features cannot account for."""
    head_share: float = 0.0
    """For the ridge: the share of each score that follows the head, and so A's histology."""


PUBLISHED = Recipe(
    name="published",
    backbone="resnet50.tv_in1k",
    input_side=150,
    stretch=False,
    layers=(4,),
    pooling="max",
    max_epochs=1000,
    regression="selection",
    interpretable=RADIOMICS + COLOUR,
)
DEFAULT = Recipe(
    name="default",
    backbone="vit_small_patch14_dinov2.lvd142m",
    input_side=168,
    stretch=True,
    layers=(3, 5, 7),
    pooling="mean",
    max_epochs=0,
    regression="ridge",
    interpretable=INTERPRETABLE,
    unexplained_penalty=0.3,
    head_share=0.15,
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PUBLISHED)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise UserError(f"There is no recipe called {name}. Choose {' or '.join(RECIPES)}.")
    return RECIPES[name]
