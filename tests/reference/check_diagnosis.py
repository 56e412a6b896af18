"""Verifies that `maskscope check` interprets a mask as each attention API does, and that its fixes work.

Usage: check_diagnosis.py PROGRAM
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile

import flax.linen
import jax
import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.attention.flex_attention import create_block_mask, create_mask, flex_attention

os.environ["KERAS_BACKEND"] = "torch"
import keras  # noqa: E402

EXPECTED_EXPRESSIONS = ["tril", "window(3)", "tril & documents(3, 5)", "prefix(4)"]
KEY_COUNT = 8


def run_maskscope_json(*arguments, text=None):
    result = subprocess.run([sys.argv[1], *arguments, "--format", "json"], input=text, capture_output=True, text=True)
    assert result.returncode < 2, result.stderr
    return json.loads(result.stdout)


def check_mask(mask, api, expected):
    """Returns the report for `mask`, and asserts that its .npy file and its repr give the same one."""
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, mask.numpy())
        report = run_maskscope_json("check", file.name, "--api", api, "--expect", expected)
    assert report == run_maskscope_json("check", "-", "--api", api, "--expect", expected, text=repr(mask))
    return report


def run_multihead_attention(queries, keys, values, mask):
    return torch.nn.MultiheadAttention(KEY_COUNT, 1, batch_first=True)(queries, keys, values, attn_mask=mask)[1]


def run_flex_attention(queries, keys, values, mask):
    blocks = create_block_mask(lambda b, h, q, k: mask[q, k], None, None, *mask.shape, device="cpu")
    return flex_attention(queries[None], keys[None], values[None], block_mask=blocks)[0]


def run_keras_attention(queries, keys, values, mask):
    layer = keras.layers.MultiHeadAttention(1, KEY_COUNT)
    return layer(queries, values, keys, attention_mask=mask[None], return_attention_scores=True)[1][0]


def wrap_jax_attention(attend):
    def compute_weights(queries, keys, values, mask):
        with_heads = [jax.numpy.asarray(part.numpy())[:, :, None] for part in (queries, keys, values)]
        return attend(*with_heads, mask=jax.numpy.asarray(mask.numpy())[None, None])[:, :, 0]

    return compute_weights


# Each function returns the attention weights if the values are the identity matrix.
APIS = {
    "sdpa": lambda q, k, v, mask: F.scaled_dot_product_attention(q, k, v, attn_mask=mask),
    "mha": run_multihead_attention,
    "flex": run_flex_attention,
    "keras": run_keras_attention,
    "jax": wrap_jax_attention(jax.nn.dot_product_attention),
    "flax": wrap_jax_attention(flax.linen.dot_product_attention),
}


def compute_api_visibility(api, mask):
    """Returns the cells that get a nonzero weight in `api`, or None if `api` rejects `mask`."""
    queries = torch.zeros(1, mask.shape[0], KEY_COUNT)
    try:
        weights = APIS[api](queries, torch.zeros(1, KEY_COUNT, KEY_COUNT), torch.eye(KEY_COUNT)[None], mask)
    except (RuntimeError, AssertionError, TypeError, ValueError):
        return None
    return (weights[0] > 0).tolist()


def matches_visibility(api_visibility, visible):
    """An empty row also matches a full one, because some APIs give it uniform weights."""
    return all(
        row == api_row or (not any(row) and all(api_row)) for row, api_row in zip(visible, api_visibility, strict=True)
    )


def apply_fix(mask, api, fix_code):
    scope = {"torch": torch, "np": np, "mask": mask if api in ("sdpa", "mha", "flex") else mask.numpy()}
    exec(fix_code, scope)
    if "mask_mod" in scope:
        return create_mask(scope["mask_mod"], None, None, *mask.shape, device="cpu")[0, 0]
    return torch.as_tensor(scope["mask"])


def generate_encodings(keep):
    additive = torch.where(keep, 0.0, -torch.inf)
    return [keep, ~keep, keep.float(), (~keep).float(), keep.long(), (~keep).long(), additive, additive.clamp(min=-50)]


mask_count = 0
for expected, query_count, api in itertools.product(EXPECTED_EXPRESSIONS, [KEY_COUNT, 3], APIS):
    shape = ["--random", str(KEY_COUNT), "--queries", str(query_count)]
    expected_visibility = run_maskscope_json("compute", *shape, "--mask", expected)["mask"]
    for actual in [expected, "tril", "triu", "tril(-1)", "window(4)"]:
        for mask in generate_encodings(torch.tensor(run_maskscope_json("compute", *shape, "--mask", actual)["mask"])):
            report = check_mask(mask, api, expected)
            codes = [finding["code"] for finding in report["findings"]]
            api_visibility = compute_api_visibility(api, mask)
            assert ("wrong-dtype" in codes) == (api_visibility is None), (api, mask, codes)
            assert api_visibility is None or matches_visibility(api_visibility, report["visible"]), (api, mask)
            assert (not codes) == (api_visibility == expected_visibility), (api, mask, codes)
            # At most four applications of the first fix must produce the expected mask.
            for _ in range(4):
                if report["findings"]:
                    mask = apply_fix(mask, api, report["findings"][0]["fix"])
                    report = check_mask(mask, api, expected)
            assert compute_api_visibility(api, mask) == expected_visibility, (api, expected, actual, report["findings"])
            mask_count += 1
print(f"{mask_count} masks: the diagnosis agrees with the API, and the fixes give the expected mask.")
