"""Times kernels and whole training steps on one NVIDIA GPU, in bf16 and on random data, and writes them as a CSV.

It needs PyTorch 2.11, Transformers, and a Hopper GPU or later: python3 measure_gpu.py gpu_timings.csv
"""

import argparse
import csv
import gc
import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.attention import SDPBackend, sdpa_kernel

Row = dict[str, str | int | float]
Call = Callable[[], object]

COLUMNS = ["device", "torch_version", "kind", "name", "variant", "micro_batch", "sequence_tokens", "matrices", "rows",
           "inputs", "outputs", "time_s", "busy_s", "peak_allocated_bytes"]
PRESETS = Path(__file__).resolve().parents[2] / "profiles" / "models"
WARM_UP_S = 0.5  # The clock needs a while to drop to what the power limit sustains.
SAMPLES = 9
CHAIN_BYTES = 2 * 10**9  # No L2 cache holds this much, so every matrix comes from memory.

LOCAL_EXPERTS = {"qwen3-30b-a3b": (8, 16, 32), "mixtral-8x7b": (8,), "deepseek-v3": (8, 16, 32)}
STEP_MODELS = {"qwen3-0.6b": "qwen3", "llama-3.2-1b": "llama", "llama-3.2-3b": "llama", "llama-3.1-8b": "llama"}
DECODE_SHAPES = {
    "llama-3.1-8b": {"qkv": (4096, 6144), "out": (4096, 4096), "up": (4096, 28672), "down": (14336, 4096)},
    "llama-3.1-70b tp 8": {"qkv": (8192, 1280), "out": (1024, 8192), "up": (8192, 7168), "down": (3584, 8192)},
}


def read_preset(name: str) -> Any:
    return json.loads((PRESETS / f"{name}.json").read_text())


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def median_s(call: Call) -> float:
    warm_at_s = time.monotonic() + WARM_UP_S
    while time.monotonic() < warm_at_s:
        call()
        torch.cuda.synchronize()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(SAMPLES + 1)]
    for event in events:
        call()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(end) for start, end in itertools.pairwise(events))) / 1e3


def replayed_s(calls: list[Call]) -> float:
    """Returns the time of one call of a chain. A graph replays the chain, so that the host's speed does not count."""
    calls[0]()  # Libraries choose their kernels in the first call, which a capture does not allow.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        for call in calls:
            call()
    return median_s(graph.replay) / len(calls)


def attention() -> Iterator[Row]:
    backends = {"flash": SDPBackend.FLASH_ATTENTION, "cudnn": SDPBackend.CUDNN_ATTENTION}
    for name, tokens in itertools.product(backends, (2048, 4096, 8192, 16384, 32768)):
        qkv = [noise(1, tokens, heads, 128).transpose(1, 2).requires_grad_() for heads in (32, 8, 8)]
        with sdpa_kernel(backends[name]):
            forward = partial(torch.nn.functional.scaled_dot_product_attention, *qkv, is_causal=True, enable_gqa=True)
            output = forward()
            backward = partial(torch.autograd.grad, output, qkv, torch.randn_like(output), retain_graph=True)
            for variant, call in (("forward", forward), ("backward", backward)):
                yield {"name": name, "variant": variant, "micro_batch": 1, "sequence_tokens": tokens,
                       "time_s": replayed_s([call] * 4)}


def grouped_gemms() -> Iterator[Row]:
    for name, counts in LOCAL_EXPERTS.items():
        preset = read_preset(name)
        hidden, inner = preset["hidden"], preset["layers"][-1]["blocks"][1]["inner"]
        shapes = ((hidden, 2 * inner), (inner, hidden))
        for experts, rows, (inputs, outputs) in itertools.product(counts, (256, 1024, 4096), shapes):
            tokens, gradient = noise(experts * rows, inputs), noise(experts * rows, outputs)
            weights = noise(experts, outputs, inputs)
            ends = torch.arange(1, experts + 1, device="cuda", dtype=torch.int32) * rows
            products = {"forward": (tokens, weights.mT), "input gradient": (gradient, weights),
                        "weight gradient": (gradient.mT, tokens)}
            for variant, operands in products.items():
                yield {"name": name, "variant": variant, "matrices": experts, "rows": rows, "inputs": inputs,
                       "outputs": outputs, "time_s": replayed_s([partial(torch._grouped_mm, *operands, ends)] * 4)}


def build_model(name: str) -> Any:
    preset = read_preset(name)
    layers = preset["layers"][0]
    heads, mlp = layers["blocks"]
    config = transformers.AutoConfig.for_model(
        STEP_MODELS[name], hidden_size=preset["hidden"], vocab_size=preset["vocabulary"],
        num_hidden_layers=layers["repeat"], num_attention_heads=heads["heads"], num_key_value_heads=heads["kv_heads"],
        head_dim=heads["head_size"], intermediate_size=mlp["inner"], max_position_embeddings=preset["max_sequence"],
        tie_word_embeddings=preset["output"][0]["tied"], use_cache=False)
    with torch.device("cuda"):
        return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16, attn_implementation="sdpa")


def train_step(model: Any, optimizer: torch.optim.Optimizer, tokens: torch.Tensor) -> None:
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        model(input_ids=tokens, labels=tokens).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def busy_s(call: Call) -> float:
    """Returns the sum of the kernels' times. The rest of a step is gaps, most of them waits for the host."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        call()
        torch.cuda.synchronize()
    return float(sum(kernel.self_device_time_total for kernel in profile.key_averages())) / 1e6


def steps_of(name: str) -> Iterator[Row]:
    model = build_model(name).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    for variant in ("no recompute", "full recompute"):
        if variant == "full recompute":
            model.gradient_checkpointing_enable({"use_reentrant": False})
        for micro_batch, tokens in ((1, 2048), (4, 2048), (1, 8192)):
            batch = torch.randint(model.config.vocab_size, (micro_batch, tokens), device="cuda")
            step = partial(train_step, model, optimizer, batch)
            optimizer.zero_grad()  # A step that ran out of memory leaves its gradients behind.
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            try:
                yield {"name": name, "variant": variant, "micro_batch": micro_batch, "sequence_tokens": tokens,
                       "time_s": median_s(step), "peak_allocated_bytes": torch.cuda.max_memory_allocated(),
                       "busy_s": busy_s(step)}
            except torch.OutOfMemoryError:
                print(f"{name}, {variant}, {micro_batch} x {tokens} tokens does not fit.", file=sys.stderr)


def steps() -> Iterator[Row]:
    for name in STEP_MODELS:
        yield from steps_of(name)


def tiny_kernels() -> Iterator[Row]:
    for rows in (1, 16, 64, 256):
        values, weights = noise(rows, 4096), noise(4096)
        calls = {"add": partial(values.add_, weights),
                 "rms norm": partial(torch.nn.functional.rms_norm, values, (4096,), weights)}
        for name, call in calls.items():
            yield {"name": name, "rows": rows, "inputs": 4096, "time_s": replayed_s([call] * 2000)}


def decode_gemms() -> Iterator[Row]:
    for name, shapes in DECODE_SHAPES.items():
        for variant, (inputs, outputs) in shapes.items():
            matrices = noise(CHAIN_BYTES // (2 * inputs * outputs), outputs, inputs)
            for rows in (1, 16, 64, 256):
                tokens = noise(rows, inputs)
                chain: list[Call] = [partial(torch.nn.functional.linear, tokens, matrix) for matrix in matrices]
                yield {"name": name, "variant": variant, "matrices": len(chain), "rows": rows, "inputs": inputs,
                       "outputs": outputs, "time_s": replayed_s(chain)}


def main() -> None:
    kinds = {"step": steps, "attention": attention, "grouped gemm": grouped_gemms, "tiny kernel": tiny_kernels,
             "decode gemm": decode_gemms}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="the file to write")
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=list(kinds), help="what to measure")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())  # The default stream cannot be captured in a graph.
    setting = {"device": torch.cuda.get_device_name(), "torch_version": torch.__version__}
    with arguments.csv.open("w", newline="", buffering=1) as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for kind in arguments.kinds:
            for row in kinds[kind]():
                rounded = {key: f"{value:.4g}" if isinstance(value, float) else value for key, value in row.items()}
                writer.writerow({**setting, "kind": kind, **rounded})


if __name__ == "__main__":
    main()
