"""Finding pretrained weights. This is the only place where niceAI reaches outside."""

import os
from pathlib import Path

from niceai.errors import UserError

FILE = "model.safetensors"
FOLDER_VARIABLE = "NICEAI_WEIGHTS"


class NoWeights(UserError):
    """Pretrained weights are neither on this machine nor within reach."""


def chosen_folder(folder: Path | str | None) -> Path | None:
    chosen = folder or os.environ.get(FOLDER_VARIABLE)
    return Path(chosen) if chosen else None


def weights_file(name: str, folder: Path | None = None) -> Path:
    """From the folder, else the one that NICEAI_WEIGHTS names, else Hugging Face or its cache."""
    if (folder := chosen_folder(folder)) is None:
        return _from_hub(name)
    for file in (folder / name / FILE, folder / f"{name}.safetensors", folder / FILE):
        if file.is_file():
            return file
    raise NoWeights(
        f"{folder} holds no weights for {name}. Download {FILE} from huggingface.co/timm/{name}, "
        f"and save it as {folder / name / FILE}."
    )


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository = f"timm/{name}"
    if isinstance(cached := try_to_load_from_cache(repository, FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, FILE))
    except Exception as error:  # Its failures share no base class: HTTP, transport, storage.
        raise NoWeights(
            f"The pretrained weights {repository} could not be fetched from Hugging Face "
            f"({type(error).__name__}). On a machine without internet access, save its {FILE} as "
            f"FOLDER/{name}/{FILE}, and give --weights FOLDER or set {FOLDER_VARIABLE}."
        ) from error
