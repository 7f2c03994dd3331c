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
    depth: int | None
    """How many of a transformer's blocks to keep."""
    pooling: Literal["max", "mean"]
    """How a channel's grid becomes one deep feature."""
    max_epochs: int
    """Of fine-tuning on A. With 0 the backbone stays frozen."""
    regression: Literal["selection", "ridge"]
    """The three published selections, or a ridge on every deep feature."""
    interpretable: tuple[str, ...]


PUBLISHED = Recipe(
    name="published",
    backbone="resnet50.tv_in1k",
    input_side=150,
    depth=None,
    pooling="max",
    max_epochs=1000,
    regression="selection",
    interpretable=RADIOMICS + COLOUR,
)
DEFAULT = Recipe(
    name="default",
    backbone="vit_small_patch14_dinov2.lvd142m",
    input_side=154,
    depth=12,
    pooling="mean",
    max_epochs=0,
    regression="ridge",
    interpretable=INTERPRETABLE,
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PUBLISHED)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise UserError(f"There is no recipe called {name}. Choose {' or '.join(RECIPES)}.")
    return RECIPES[name]
