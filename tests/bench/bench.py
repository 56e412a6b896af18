"""Times Maskscope beside its Python peers and prints Markdown tables.

Usage: bench.py BIN_DIRECTORY [SECTION...]
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import peers

MASKSCOPE = Path(sys.argv[1]) / "maskscope"
MASKSCOPE_BENCH = Path(sys.argv[1]) / "maskscope_bench"
GPT2 = "openai-community/gpt2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROBE_COUNT = 10
FIRST_ATTENTION = """
import sys, torch, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], attn_implementation="eager")
with torch.inference_mode():
    model(**tokenizer("Mary found a red ball. Then she gave the ball", return_tensors="pt"), output_attentions=True)
"""
CHECK_TRIL = "import sys, numpy as np; m = np.load(sys.argv[1]); assert np.array_equal({}, np.tri(len(m), dtype=bool))"


def run_command(*command, **environment):
    options = {"check": True, "capture_output": True, "text": True, "env": os.environ | environment}
    return subprocess.run(list(map(str, command)), **options).stdout.strip()


def time_maskscope(*case):
    """Returns the result of `maskscope_bench case`, rendered offscreen like matplotlib's Agg."""
    return float(run_command(MASKSCOPE_BENCH, *case, QT_QPA_PLATFORM="offscreen"))


def measure_process(*command, run_count=5):
    """Returns the median wall time of `command` in ms, after one warm-up run, and its peak memory in MiB."""
    times = []
    for _ in range(run_count + 1):
        with tempfile.NamedTemporaryFile("r") as report:
            start = time.perf_counter()
            run_command("/usr/bin/time", "-f", "%M", "-o", report.name, *command)
            times.append((time.perf_counter() - start) * 1000)
            memory_mib = int(report.read()) / 1024
    return statistics.median(times[1:]), memory_mib


def format_number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_result(description, maskscope_ms, baseline_ms, target=None, note=""):
    speedup = baseline_ms / maskscope_ms
    target_text = "" if target is None else f"{target}×" + ("" if speedup >= target else ", missed")
    print_row(
        description, format_number(maskscope_ms), format_number(baseline_ms), f"{speedup:.1f}×", target_text, note
    )


def benchmark_launch():
    maskscope_ms, _ = measure_process(MASKSCOPE_BENCH, "launch")
    baseline_ms, _ = measure_process(sys.executable, "-c", "import torch, matplotlib.pyplot")
    print_result("launch → first heatmap", maskscope_ms, baseline_ms, 10)


def benchmark_repaint():
    for n, target in [(6, 5), (64, 5), (1024, 10), (4096, 25)]:
        print_result(f"new mask → repainted, n = {n:,}", time_maskscope("repaint", n), peers.time_repaint(n), target)


def benchmark_softmax():
    for n in [512, 1024, 4096, 8192]:
        note = f"copying the cells alone takes {format_number(time_maskscope('copy', n))} ms"
        maskscope_ms = time_maskscope("softmax", n, "tril")
        target = 10 if n >= 4096 else None  # Below a millisecond, no user would notice.
        print_result(f"tril + softmax, n = {n:,}", maskscope_ms, peers.time_softmax(n, "tril"), target, note)
    for expression in [peers.DILATED, peers.PER_CELL]:
        name = expression.replace("|", "or")
        print_result(
            f"`{name}` + softmax, n = 4,096",
            time_maskscope("softmax", 4096, expression),
            peers.time_softmax(4096, expression),
        )


def benchmark_train():
    print_result("300 training steps", time_maskscope("train"), peers.time_training(), 3)


def benchmark_exports():
    with tempfile.TemporaryDirectory() as directory:
        for n, extension in itertools.product([6, 1024], ["png", "svg", "pdf"]):
            path = f"{directory}/figure.{extension}"
            print_result(
                f"export as {extension.upper()}, n = {n:,}",
                time_maskscope("export", n, path),
                peers.time_export(n, path),
            )


def benchmark_imports():
    with tempfile.TemporaryDirectory() as directory:
        keep = np.tril(np.ones((4096, 4096), bool))
        for name, mask, visible in [
            ("bool", keep, "m"),
            ("float32", np.where(keep, 0, -np.inf).astype("f4"), "m == 0"),
        ]:
            np.save(path := f"{directory}/mask.npy", mask)
            baseline_ms, _ = measure_process(sys.executable, "-c", CHECK_TRIL.format(visible), path)
            print_result(f"check a 4,096² {name} .npy", measure_process(MASKSCOPE, "check", path)[0], baseline_ms, 2)
        for name, number_format in [("4 decimals", "%.4f"), ("19 digits", "%.18e")]:
            scores = np.random.default_rng(0).normal(size=(2048, 2048))
            np.savetxt(path := f"{directory}/scores.csv", scores, number_format, ",")
            baseline_ms = peers.measure_median_ms(lambda _, path=path: np.loadtxt(path, np.float32, delimiter=","))
            print_result(f"read a 2,048² CSV, {name}", time_maskscope("read", path), baseline_ms, 2)


def benchmark_models():
    # On shared cores, one probe can underestimate the limit.
    bandwidth = max(time_maskscope("bandwidth") for _ in range(PROBE_COUNT))
    peak_gflops = max(time_maskscope("peak") for _ in range(PROBE_COUNT))
    for name, label, targets in [(GPT2, "GPT-2", [10, 2, 2, 2, 1.3, 1.7]), (SMOLLM2, "SmolLM2", [None] * 6)]:
        model_directory = run_command(MASKSCOPE, "fetch", name)
        maskscope_ms, memory_mib = measure_process(MASKSCOPE_BENCH, "launch", model_directory)
        baseline_ms, baseline_memory_mib = measure_process(
            sys.executable, "-c", FIRST_ATTENTION, model_directory, run_count=3
        )
        model = peers.load_model(model_directory)
        weight_bytes = model.num_parameters() * 4

        def format_bandwidth_usage(milliseconds, weight_bytes=weight_bytes):
            return f"{weight_bytes / milliseconds / 1e6 / bandwidth:.0%} of {bandwidth:.0f} GB/s"

        note = f"{memory_mib:,.0f} MiB against {baseline_memory_mib:,.0f}; {format_bandwidth_usage(maskscope_ms)}"
        print_result(f"launch → {label}'s first attention", maskscope_ms, baseline_ms, targets[0], note)
        maskscope_ms = time_maskscope("generate", model_directory)
        note = f"{1000 / maskscope_ms:.0f} tokens/s; {format_bandwidth_usage(maskscope_ms)}"
        print_result(f"{label}, one generated token", maskscope_ms, peers.time_generation(model), targets[1], note)
        for n, target in zip([8, 32, 128, 1024], targets[2:], strict=True):
            maskscope_ms = time_maskscope("pass", n, model_directory)
            config = model.config
            attention = 2 * n * n * config.hidden_size * config.num_hidden_layers
            flops = 2 * n * model.num_parameters(exclude_embeddings=True) + attention
            note = f"{flops / maskscope_ms / 1e6 / peak_gflops:.0%} of {peak_gflops:.0f} GFLOP/s"
            print_result(
                f"{label}, pass over {n:,} tokens", maskscope_ms, peers.time_forward_pass(model, n), target, note
            )


def benchmark_variants():
    """The best of three runs; the peer's three use different batch sizes."""
    n = 100
    peak_gflops = max(time_maskscope("peak") for _ in range(PROBE_COUNT))
    model_directory = run_command(MASKSCOPE, "fetch", GPT2)
    model = peers.load_model(model_directory, attention="sdpa")
    # Token j changes only the rows after it, which halves the rows of a causal model.
    flops = n * n * model.num_parameters(exclude_embeddings=True)
    for command, time_peer in [("ablate", peers.time_ablation), ("influence", peers.time_influence)]:
        runs = [(time_maskscope(command, n, model_directory), time_peer(model, n, size)) for size in [5, 10, 25]]
        maskscope_ms, baseline_ms = map(min, zip(*runs, strict=True))
        note = f"{flops / maskscope_ms / 1e6 / peak_gflops:.0%} of {peak_gflops:.0f} GFLOP/s"
        print_result(f"GPT-2, `{command}` on {n} tokens", maskscope_ms, baseline_ms, 4, note)


def benchmark_rows():
    print("\n| GPT-2, 500 tokens | Another head (ms) | Another cell (ms) | Hover (ms) |\n| --- | --- | --- | --- |")
    model_directory = run_command(MASKSCOPE, "fetch", GPT2)
    for layout in ["before-after", "text"]:
        times = [time_maskscope(action, 500, layout, model_directory) for action in ["head", "select", "hover"]]
        print_row(layout, *map(format_number, times))
    select_ms = time_maskscope("select", 16384, "text")
    print(f"\nAnother cell in the Text layout takes {format_number(select_ms)} ms on 16,384 random tokens.")


def benchmark_frames():
    print("\n| Tokens | Hover (ms) | Pan (ms) | Zoom (ms) |\n| --- | --- | --- | --- |")
    for n in [6, 24, 64, 1024, 16384]:
        print_row(f"{n:,}", *(format_number(time_maskscope(action, n)) for action in ["hover", "pan", "zoom"]))
    print("\n| Hover in the layout | GPT-2, 6 tokens (ms) | 24 (ms) | 240 (ms) |\n| --- | --- | --- | --- |")
    model_directory = run_command(MASKSCOPE, "fetch", GPT2)
    for layout in ["mask", "pipeline", "difference", "arcs", "compare", "predictions", "heads"]:
        print_row(layout, *(format_number(time_maskscope("hover", n, layout, model_directory)) for n in [6, 24, 240]))


def benchmark_commands():
    """Wall time of CLI commands at 6, 400 and 4,000 tokens."""
    print("\n| Command | 6 tokens (ms) | 400 (ms) | 4,000 (ms) |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as directory:
        command_templates = [
            "compute --random {n} --stage mask --out {directory}/mask{n}.npy",
            "compute --random {n} --out {directory}/weights{n}.npy",
            "compute --random {n} --out {directory}/weights{n}.csv",
            "compute --random {n} --row 3",
            "check {directory}/mask{n}.npy",
            "check {directory}/weights{n}.npy",
            "check {directory}/weights{n}.csv",
            "render --scores {directory}/weights{n}.npy --out {directory}/figure.png",
            "render --random {n} --view arcs --out {directory}/figure.svg",
            "render {directory}/mask{n}.npy --expect window(3) --out {directory}/figure.pdf",
        ]
        for template in command_templates:
            argument_lists = [template.format(n=n, directory=directory).split() for n in [6, 400, 4000]]
            times = [measure_process(MASKSCOPE, *arguments, run_count=3)[0] for arguments in argument_lists]
            print_row(f"`{template.format(n='N', directory='').replace('/', '')}`", *map(format_number, times))
    checkpoint_ms = time_maskscope("checkpoint")
    print(f"\nOne moment of the Train view takes {format_number(checkpoint_ms)} ms of the 250 that it is shown for.")


def benchmark_memory():
    print("\n| `maskscope render` of | Time (ms) | Peak memory (MiB) |\n| --- | --- | --- |")
    gpt2 = ["--model", run_command(MASKSCOPE, "fetch", GPT2), "--ids", ",".join(map(str, range(1024)))]
    sources = {"8,192 tokens": ["--random", 8192], "16,384 tokens": ["--random", 16384], "GPT-2 at 1,024 tokens": gpt2}
    with tempfile.TemporaryDirectory() as directory:
        for name, source in sources.items():
            milliseconds, mebibytes = measure_process(
                MASKSCOPE, "render", *source, "--out", f"{directory}/a.png", run_count=3
            )
            print(f"| {name} | {format_number(milliseconds)} | {mebibytes:,.0f} |")


SECTIONS = {
    "launch": benchmark_launch,
    "repaint": benchmark_repaint,
    "softmax": benchmark_softmax,
    "train": benchmark_train,
    "exports": benchmark_exports,
    "imports": benchmark_imports,
    "models": benchmark_models,
    "variants": benchmark_variants,
    "rows": benchmark_rows,
    "frames": benchmark_frames,
    "commands": benchmark_commands,
    "memory": benchmark_memory,
}

if __name__ == "__main__":
    print("| Work | Maskscope (ms) | Peer (ms) | Ratio | Target | Notes |\n| --- | --- | --- | --- | --- | --- |")
    for section_name, run_section in SECTIONS.items():
        if section_name in sys.argv[2:] or len(sys.argv) == 2:
            run_section()
