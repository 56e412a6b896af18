"""The Python side of ./run bench: the same work with PyTorch, transformers and matplotlib, in milliseconds."""

import statistics
import time

import matplotlib.pyplot as plt
import torch
import torch.nn.functional as F
import transformers

DILATED = "tril & (q - k) % 3 == 0 | k % 64 == 0"
PER_CELL = "(q * k) % 7 < 3"


def measure_median_ms(operation):
    operation(0)
    durations_ms = []
    while len(durations_ms) < 5 or (sum(durations_ms) < 1500 and len(durations_ms) < 400):
        start = time.perf_counter()
        operation(len(durations_ms) + 1)
        durations_ms.append((time.perf_counter() - start) * 1000)
    return statistics.median(durations_ms)


def create_block_mask(n, expression):
    if expression == "tril":
        return torch.ones(n, n, dtype=torch.bool).triu(1)
    if expression == "triu":
        return torch.ones(n, n, dtype=torch.bool).tril(-1)
    q, k = torch.arange(n, dtype=torch.int32)[:, None], torch.arange(n, dtype=torch.int32)[None]
    return ~((k <= q) & ((q - k) % 3 == 0) | (k % 64 == 0)) if expression == DILATED else (q * k) % 7 >= 3


def time_softmax(n, expression):
    scores = torch.randn(n, n)
    return measure_median_ms(lambda _: scores.masked_fill(create_block_mask(n, expression), -torch.inf).softmax(-1))


def time_drawing(n, output_figure):
    """Updates the data of two heatmaps in an existing figure, and their cell labels if n is 6."""
    plt.switch_backend("Agg")
    scores = torch.randn(n, n)
    figure, axes = plt.subplots(1, 2, figsize=(16, 9), dpi=100)
    images = [subplot.imshow(scores, vmin=0, vmax=1, interpolation="nearest") for subplot in axes]
    cells = [(q, k) for q in range(n) for k in range(n)] if n == 6 else []
    labels = [[subplot.text(k, q, "", ha="center", va="center") for q, k in cells] for subplot in axes]

    def redraw(run_index):
        masked = scores.masked_fill(create_block_mask(n, "tril" if run_index % 2 else "triu"), -torch.inf)
        for image, texts, stage in zip(images, labels, (scores, masked), strict=True):
            weights = stage.softmax(-1).numpy()
            image.set_data(weights)
            for text, cell in zip(texts, cells, strict=True):
                text.set_text(f"{weights[cell]:.2f}")
        output_figure(figure)

    median_ms = measure_median_ms(redraw)
    plt.close(figure)
    return median_ms


def time_repaint(n):
    return time_drawing(n, lambda figure: figure.canvas.draw())


def time_export(n, path):
    return time_drawing(n, lambda figure: figure.savefig(path))


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = torch.nn.Sequential(torch.nn.LayerNorm(32), torch.nn.Linear(32, 96))
        self.out = torch.nn.Linear(32, 32)
        layers = [torch.nn.LayerNorm(32), torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.Linear(64, 32)]
        self.mlp = torch.nn.Sequential(*layers)

    def forward(self, x):
        q, k, v = self.qkv(x).view(16, 17, 3, 2, 16).permute(2, 0, 3, 1, 4)
        x = x + self.out(F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).reshape(x.shape))
        return x + self.mlp(x)


def time_training():
    """The demo model's architecture with a 51-word vocabulary; Maskscope's also has byte and merge tokens."""

    def run_training(_):
        tokens, positions = torch.nn.Embedding(51, 32), torch.nn.Embedding(17, 32)
        body = torch.nn.Sequential(Block(), Block(), torch.nn.LayerNorm(32))
        optimizer = torch.optim.AdamW([tokens.weight, positions.weight, *body.parameters()], lr=1e-2, fused=True)
        for batch in torch.randint(51, (300, 16, 18)):
            logits = body(tokens(batch[:, :-1]) + positions.weight) @ tokens.weight.T
            optimizer.zero_grad()
            F.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten()).backward()
            optimizer.step()

    return measure_median_ms(run_training)


def load_model(model_directory, attention="eager"):
    transformers.logging.disable_progress_bar()
    return transformers.AutoModelForCausalLM.from_pretrained(
        model_directory, attn_implementation=attention, dtype=torch.float32
    )


@torch.inference_mode()
def time_forward_pass(model, n):
    return measure_median_ms(lambda _: model(torch.randint(1000, (1, n)), output_attentions=True, logits_to_keep=1))


@torch.inference_mode()
def time_ablation(model, n, batch_size):
    """One run. Variant 0 is the baseline, and variant j + 1 hides token j."""
    start = time.perf_counter()
    ids = torch.randint(1000, (1, n))
    keep = torch.ones(n, 1, n, n, dtype=torch.bool).tril()
    for key in range(n - 1):
        keep[key + 1, 0, key + 1 :, key] = False
    outputs = [
        model(ids.expand(len(masks), -1), attention_mask=masks, logits_to_keep=1, use_cache=False).logits[:, 0]
        for masks in keep.split(batch_size)
    ]
    log_probabilities = torch.cat(outputs).log_softmax(-1)
    (log_probabilities[0].exp() * (log_probabilities[0] - log_probabilities[1:])).sum(-1)
    return (time.perf_counter() - start) * 1000


@torch.inference_mode()
def time_influence(model, n, batch_size):
    """One run, with no logits. Variant 0 is the baseline, and variant j + 1 replaces token j."""
    start = time.perf_counter()
    ids = torch.randint(1000, (1, n)).repeat(n + 1, 1)
    ids[1:].fill_diagonal_(262)
    states = torch.cat([model.base_model(batch, use_cache=False).last_hidden_state for batch in ids.split(batch_size)])
    (states[1:] - states[0]).norm(dim=-1)
    return (time.perf_counter() - start) * 1000


@torch.inference_mode()
def time_generation(model):
    def run_generation(_):
        ids, cache = torch.randint(1000, (1, 8)), None
        for _ in range(32):
            output = model(ids, cache=cache, output_attentions=True, logits_to_keep=1)
            ids, cache = output.logits.argmax(-1), output.cache

    return measure_median_ms(run_generation) / 32
