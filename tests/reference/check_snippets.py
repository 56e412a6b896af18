"""Runs the code panel's snippets for every preset, shape and method, and compares them with Maskscope's numbers."""

import itertools
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from common import run_maskscope, run_maskscope_json

PRESETS = [
    "tril",
    "triu",
    "none",
    "window(3)",
    "window(2) | (tril & k < 1)",
    "tril & (q - k) % 2 == 0",
    "prefix(3)",
    "blocks(2)",
    "tril & documents(3, 2)",
    "tril & pad(2, 0)",
    "tril & pad(0, 2)",
]
OTHER_EXPRESSIONS = [
    "tril(-1)",
    "triu(2)",
    "documents(2)",
    "tril & hide_keys(1, n - 3)",
    "~(1 < 2) | -1 <= k - q < n // 3",
    "not abs(q - 2 * k) // -3 % 2 == 1",
]
ALL_APIS = ["pytorch", "numpy", "sdpa", "flex"]
SHAPES = [(7, 7, "bottom-right"), (3, 7, "bottom-right"), (3, 7, "top-left"), (7, 4, "bottom-right")]
METHODS = [("fill", "-1e9"), ("fill", "-1"), ("add", "-inf"), ("add", "-2")]
METHODS += [("fill", "-3.4028235e38"), ("add", "-3.4028235e38")]  # float32's minimum
METHODS += [(name, "-inf") for name in ("multiply", "after", "after-renormalize")]


def run_on_given_inputs(code: str, scope: dict[str, object]) -> None:
    exec("\n".join(line for line in code.splitlines() if not line.endswith("# yours")), scope)


def check_snippets(program, directory, shape, options, apis):
    query_count, key_count, align = shape
    vectors = {
        "query": torch.randn(query_count, 16),
        "key": torch.randn(key_count, 16),
        "value": torch.randn(key_count, 16),
    }
    arguments = ["--align", align, *options]
    for name, values in vectors.items():
        np.savetxt(directory / name, values.numpy(), delimiter=",")
        arguments += [f"--{name}", directory / name]
    output = run_maskscope_json(program, "compute", *arguments)
    for api in apis:
        code = run_maskscope(program, "code", "--api", api, *arguments)
        exec(code, {})  # as printed, on its own random inputs
        scope = {name: values[None, None] for name, values in zip("QKV", vectors.values(), strict=True)}
        scores = np.array(output["scores"], np.float32)
        scope["scores"] = scores if api == "numpy" else torch.tensor(scores)
        run_on_given_inputs(code, scope)
        stage = "weights" if api in ("pytorch", "numpy") else "context"
        snippet_output = np.asarray(scope[stage]).reshape(query_count, -1)
        np.testing.assert_allclose(snippet_output, output[stage], atol=1e-5, err_msg=f"{api} {arguments}\n{code}")
    return len(apis)


def check_mask_files(program: str, directory: Path) -> int:
    """Keep, block and additive files: small ones are listed in the script, and large ones are compressed into it."""
    count = 0
    path = directory / "mask.npy"
    for size in (7, 40, 200):
        keep = (torch.rand(size, size) > 0.5).fill_diagonal_(True)
        additive = torch.randn(size, size).masked_fill(~keep, -torch.inf)
        for mask in (keep, ~keep, additive, additive[:5, :5], additive[:1]):
            np.save(path, mask.numpy())
            for query_count in (size, 3):
                count += check_snippets(
                    program, directory, (query_count, size, "bottom-right"), ["--mask", path], ALL_APIS
                )

        np.save(path, additive.numpy())
        output = run_maskscope_json(program, "compute", "--random", size, "--mask", path)
        np.testing.assert_allclose(
            output["weights"], (torch.tensor(output["scores"]) + additive).softmax(-1), atol=1e-6
        )
        for method, fill in METHODS:
            options = ["--mask", path, "--method", method, "--fill", fill]
            count += check_snippets(program, directory, (size, size, "bottom-right"), options, ["pytorch", "numpy"])
    return count


def check_minus_infinity_scores(program: str, directory: Path) -> int:
    """Row 0 has a visible key, but its score is -inf."""
    scores = np.array([[-np.inf, 1, 2], [-np.inf, 1, 2], [0, 1, 2]], np.float32)
    np.save(directory / "scores.npy", scores)
    cases = list(itertools.product(["fill", "add", "after-renormalize"], ["pytorch", "numpy"]))
    for method, api in cases:
        arguments = ["--scores", directory / "scores.npy", "--method", method]
        code = run_maskscope(program, "code", "--api", api, *arguments)
        scope = {"scores": scores if api == "numpy" else torch.tensor(scores)}
        run_on_given_inputs(code, scope)
        expected = run_maskscope_json(program, "compute", *arguments)["weights"]
        np.testing.assert_allclose(scope["weights"], expected, atol=1e-6, err_msg=code)
    return len(cases)


def main(program):
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    count = 0
    with tempfile.TemporaryDirectory() as directory:
        for mask, shape in itertools.product(PRESETS + OTHER_EXPRESSIONS, SHAPES):
            count += check_snippets(program, Path(directory), shape, ["--mask", mask], ALL_APIS)
        for mask, (method, fill) in itertools.product(["tril", "tril & pad(2, 0)"], METHODS):
            options = ["--mask", mask, "--method", method, "--fill", fill]
            count += check_snippets(program, Path(directory), SHAPES[0], options, ["pytorch", "numpy"])
        count += check_mask_files(program, Path(directory))
        count += check_minus_infinity_scores(program, Path(directory))
    print(f"{count} snippets agree with Maskscope")


if __name__ == "__main__":
    main(sys.argv[1])
