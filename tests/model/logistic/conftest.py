import numpy as np
import pytest

from niceai.model.logistic.samples import Samples


@pytest.fixture
def make_samples():
    def make(lesions=24, features=6, signal=3.0, *, twins=0.1, classes=3, seed=0):
        """Two recordings a lesion, `twins` apart. Feature i tells of class i by `signal`."""
        rng = np.random.default_rng(seed)
        truth = np.arange(lesions) % classes
        values = rng.normal(size=(lesions, features))
        values[np.arange(lesions), truth] += signal
        lesion = np.repeat(np.arange(lesions), 2)
        return Samples(
            values=values[lesion] + twins * rng.normal(size=(2 * lesions, features)),
            features=tuple(f"f{i}" for i in range(features)),
            families=tuple("signal" if i < classes else "noise" for i in range(features)),
            classes=("hyperplastic", "serrated", "adenoma")[:classes],
            truth=truth[lesion],
            lesion=lesion,
            group=lesion,
        )

    return make
