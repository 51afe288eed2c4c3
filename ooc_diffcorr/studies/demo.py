"""The demo's data: log expression with modules, and one planted change for each kind of test."""

import numpy as np

from ooc_diffcorr.options.checks import check_count
from ooc_diffcorr.studies.models import MAX_SAMPLES, Draw, differing_pairs, factor_model

_N_GENES, _N_MODULES, _MODULE_SIZE = 600, 12, 20
# How many genes of a module change under treatment, and what their loading is multiplied by.
_REWIRED = {"reversed_module_1": (4, -1), "reversed_module_2": (3, -1), "loosened_module": (4, 0)}
_N_UNSTABLE, _N_SHIFTED = 15, 40


def demo(rng: np.random.Generator, n_samples: int = 60) -> Draw:
    """Rewired modules for the pair test, unstable genes for the gene test, shifts for neither."""
    check_count("n_samples", n_samples, 4, MAX_SAMPLES)
    in_modules, free = np.split(rng.permutation(_N_GENES), [_N_MODULES * _MODULE_SIZE])
    modules = in_modules.reshape(_N_MODULES, _MODULE_SIZE)
    before = np.zeros((_N_GENES, _N_MODULES))
    before[modules, np.arange(_N_MODULES)[:, None]] = rng.uniform(0.82, 0.94, modules.shape)
    after = before.copy()
    for members, (count, factor) in zip(modules, _REWIRED.values(), strict=False):
        after[members[:count]] *= factor

    unstable = np.sort(free[:_N_UNSTABLE])
    shifted = np.sort(free[_N_UNSTABLE : _N_UNSTABLE + _N_SHIFTED])
    level, sd = rng.normal(8, 1.5, (_N_GENES, 1)), rng.uniform(0.4, 0.8, (_N_GENES, 1))
    control, treated = (sd * factor_model(rng, part, n_samples) for part in (before, after))
    treated[unstable] *= 2
    treated[shifted] += rng.choice([-1, 1], (_N_SHIFTED, 1)) * rng.uniform(0.8, 2, (_N_SHIFTED, 1))

    names = [*_REWIRED, *(f"steady_module_{n + 1}" for n in range(_N_MODULES - len(_REWIRED)))]
    sets = dict(zip(names, np.sort(modules), strict=True))
    sets |= {"unstable_genes": unstable, "shifted_genes": shifted}
    sets |= {f"random_set_{n + 1}": np.sort(rng.choice(_N_GENES, 30, False)) for n in range(10)}
    classes = {"control": (level + control).round(3), "treated": (level + treated).round(3)}
    return Draw(classes, unstable, {"planted": "variance"}, differing_pairs(before, after), sets)
