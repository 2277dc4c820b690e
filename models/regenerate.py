"""Write the gallery: each formulation as an MPS file with its exact proof, and the sheet."""

import inspect
import re
import sys
from pathlib import Path

import numpy as np

import psvopt
from psvopt import formulations

X = np.array([[0, 0], [1, 0], [0, 1], [-1, -1], [2, 2], [3, 1], [1, 3], [4, 4]])
Y = np.array([-1, -1, -1, -1, 1, 1, 1, 1])
MISLABELLED = np.array([-1, -1, -1, 1, 1, 1, 1, 1])
GRAM = (X @ X.T + 1) ** 2

SIDES = "Δij·w ≤ 0 in row i's class,  Δij·w + ω ≤ 0 in the other,  ω ≥ 0"
GALLERY = [
    (
        "(8) Hard margin",
        "minimise ‖w‖²/2\nsubject to yj (w·xj + b) ≥ 1",
        [formulations.hard_margin],
        {"hard-margin": formulations.hard_margin(X, Y)},
    ),
    (
        "(12) Version space",
        "all (w, b) with yj (w·xj + b) ≥ 1",
        [formulations.version_space],
        {"version-space": formulations.version_space(X, Y)},
    ),
    (
        "(18) Discardability",
        f"maximise ω\nsubject to {SIDES}\nwhere Δij = yi yj (xi - xj)",
        [formulations.discardability, formulations._discardability],
        {f"discardability-row-{i}": formulations.discardability(X, Y, i) for i in (1, 3)},
    ),
    (
        "(20) Separability",
        "maximise ω\nsubject to yj (w·xj + b) - ω ≥ 0,  ω ≥ 0",
        [formulations.separability],
        {
            "separability": formulations.separability(X, Y),
            "separability-mislabelled": formulations.separability(X, MISLABELLED),
        },
    ),
    (
        "(25) Discardability with a kernel",
        "(18) with c for w, and the rows kj of the Gram matrix for xj\nhere K = (x·x' + 1)²",
        [formulations.kernel_discardability],
        {"kernel-discardability-row-0": formulations.kernel_discardability(GRAM, Y, 0)},
    ),
    (
        "(26) Soft margin",
        "minimise ‖w‖²/2 + C Σ χj\nsubject to yj (w·xj + b) ≥ 1 - χj,  χj ≥ 0\nhere C = 1",
        [formulations.soft_margin],
        {"soft-margin-mislabelled": formulations.soft_margin(X, MISLABELLED, 1)},
    ),
]
INTRODUCTION = f"""# The formulations

Each equation of Varagnolo et al., *Finding Potential Support Vectors in Separable Classification
Problems*, beside the code that builds it. `make models` writes this folder.

The rows are {X.tolist()}.
The first four have the label -1; in the mislabelled models, only the first three.
Each proof is exact, and is checked with no solver:

```sh
psvopt check models/hard-margin.mps models/hard-margin.proof.json --exact
```
"""


def _without_sections(docstring):
    text = docstring[0].removesuffix('"""').partition("\n\n    Parameters\n")[0].rstrip()
    return text + ('\n    """' if "\n" in text else '"""')


def regenerate(folder):
    sheet = [INTRODUCTION]
    for title, equation, builders, problems in GALLERY:
        code = "\n\n".join(inspect.getsource(builder) for builder in builders)
        code = code.replace("_Model(", "Model(")
        code = re.sub(r'""".*?"""', _without_sections, code, flags=re.DOTALL)
        sheet.append(f"## {title}\n\n```text\n{equation}\n```\n\n```py\n{code}```\n")
        sheet.append("| Model | Proof | Status | Optimum |\n| --- | --- | --- | --- |")
        for name, problem in problems.items():
            result = psvopt.solve(problem, exact=True)
            psvopt.write_mps(problem, folder / f"{name}.mps")
            psvopt.write_proof(result, folder / f"{name}.proof.json")
            optimum = "" if result.exact_objective is None else result.exact_objective
            files = f"[{name}.mps]({name}.mps) | [proof]({name}.proof.json)"
            sheet.append(f"| {files} | {result.status} | {optimum} |")
        sheet.append("")
    (folder / "README.md").write_text("\n".join(sheet), encoding="utf-8")


if __name__ == "__main__":
    regenerate(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
