"""Writes tests/data/arrays with NumPy: arrays in every layout, and files that must be rejected."""

import io
import struct
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "data" / "arrays"
OUTPUT_DIRECTORY.mkdir(exist_ok=True)

sequential_values = np.arange(120).reshape(2, 1, 3, 4, 5)
layouts = {
    f"{dtype}_{endian}_{order}": sequential_values.astype(byte_order + dtype, order=order)
    for dtype in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
    for endian, byte_order in [("little", "<"), ("big", ">")]
    for order in "CF"
}
np.savez_compressed(OUTPUT_DIRECTORY / "layouts.npz", tokens=np.array(["not", "numbers"]), **layouts)
np.save(OUTPUT_DIRECTORY / "objects.npy", np.array([[1, 0], [1]], dtype=object))
np.save(OUTPUT_DIRECTORY / "complex.npy", np.ones((2, 2), np.complex64))

# An archive whose central directory states 2 GiB for its one member.
archive = io.BytesIO()
np.savez_compressed(archive, mask=np.ones((2, 2)))
data = bytearray(archive.getvalue())
struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 2**31)
(OUTPUT_DIRECTORY / "too_large.npz").write_bytes(data)

# A readable array beside one with an unsupported dtype, and beside labels.
np.savez(OUTPUT_DIRECTORY / "complex_scores.npz", scores=np.ones((2, 2), np.complex64), other=np.eye(2))
np.savez(OUTPUT_DIRECTORY / "with_tokens.npz", tokens=np.array(["a", "b"]), matrix=np.eye(2))

# NumPy has none of these dtypes except the complex one.
save_file(
    {
        "fp8": torch.zeros(2, 2, dtype=torch.float8_e4m3fn),
        "fp4": torch.zeros(2, 2, dtype=torch.float4_e2m1fn_x2),
        "complex": torch.zeros(2, 2, dtype=torch.complex64),
        "mask": torch.eye(2),
    },
    OUTPUT_DIRECTORY / "mixed_dtypes.safetensors",
)
