"""A model's network: pretrained, and fine-tuned on A where the recipe says so."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter

from niceai.errors import UserError
from niceai.model import weights
from niceai.model.linear import Linear
from niceai.model.recipes import Recipe
from niceai.progress import Progress
from niceai.store import files
from niceai.study.modelling import extraction
from niceai.study.unchecked import model_files, model_inputs
from niceai.study.workspace import Study


@dataclass(frozen=True)
class Prepared:
    digest: str
    source: str
    """Of the pretrained weights, for the card."""
    device: str
    curves: list[list[float]]
    head_weights: list[float]
    """Empty, like the curves, unless the network was tuned."""
    head_bias: float

    @property
    def head(self) -> Linear | None:
        if not self.head_weights:
            return None
        column = np.array(self.head_weights)[:, None]
        return Linear(np.zeros(len(column)), column, np.array([self.head_bias]))


_JSON = TypeAdapter(Prepared)


def prepare(
    study: Study,
    recipe: Recipe,
    a: pd.DataFrame,
    *,
    seed: int,
    folder: Path | None,
    progress: Progress,
) -> Prepared:
    """The same inputs give the network that was made before, without loading torch."""
    tuned = bool(recipe.max_epochs) and not a.empty
    inputs: list[object] = [extraction.METHOD, recipe.backbone, recipe.input_side, recipe.layers]
    source = f"timm/{recipe.backbone}"
    if folder is not None:
        inputs.append(digest := files.digest(weights.weights_file(recipe.backbone, folder)))
        source = f"A local file for {recipe.backbone}, SHA-256 {digest[:16]}"
    if tuned:
        inputs += [recipe.max_epochs, seed, model_inputs.fingerprint(a)]
    record = study.cache / "networks" / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()}.json"
    with suppress(FileNotFoundError, ValueError):
        known = _JSON.validate_json(record.read_bytes())
        if files.digest(study.network(known.digest)) == known.digest:
            return known

    progress("Loading the pretrained network", 0.0)
    from niceai.model import network, tuning
    from niceai.model.device import DEVICE

    net = network.backbone(recipe, folder, classes=2 if tuned else 0)
    checkpoint = record.with_suffix(".safetensors")
    curves, head_weights, head_bias = [], [], 0.0
    if tuned:
        a = _readable(study, a, progress)

        def load(rows: NDArray[np.intp]) -> NDArray[np.uint8]:
            return np.stack([crop.pixels for crop in model_inputs.crops(study, a.iloc[rows])])

        curves = tuning.tune(
            net,
            load,
            a["adenoma"],
            a["group"],
            seed=seed,
            max_epochs=recipe.max_epochs,
            side=recipe.input_side,
            checkpoint=checkpoint,
            progress=progress,
        ).values.tolist()
        head = tuning.head_of(net)
        head_weights, head_bias = head.weights[:, 0].tolist(), head.baseline.item()
    digest = model_files.put_network(study, network.to_bytes(net, recipe))
    device = "a GPU" if DEVICE.type == "cuda" else "a CPU"
    prepared = Prepared(digest, source, device, curves, head_weights, head_bias)
    files.write(record, _JSON.dump_json(prepared))
    checkpoint.unlink(missing_ok=True)
    return prepared


def _readable(study: Study, a: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    """One missing image must not end hours of training."""
    readable = []
    for subject in model_inputs.subjects(study, a):
        progress("Checking the images", 0.0)
        with suppress(UserError):
            subject.crop()
            readable.append(subject.case_pk)
    return a.loc[readable]
