"""Serving a ranking model through torch.compile with CUDA graphs. A step is one request."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.cuda import nvtx

BATCH, WIDTH, BLOCKS, ITEMS, RESULTS = 8, 128, 6, 100_000, 10


def make_step() -> Callable[[], None]:
    torch.manual_seed(0)
    # In single precision these small products take 50 us each, and launches stop being the limit.
    blocks = [
        nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
        ).to("cuda", torch.float16)
        for _ in range(BLOCKS)
    ]
    items = nn.Linear(WIDTH, ITEMS, bias=False, device="cuda")
    request = torch.randn(BATCH, WIDTH)

    def score(features: Tensor) -> Tensor:
        features = features.half()
        for block in blocks:
            features = features + block(features)
        scores: Tensor = items(features.float())
        return scores

    # Autotuning would launch different kernels from one run to the next.
    options = {"triton.cudagraphs": True, "triton.autotune_pointwise": False}
    compiled_score = torch.compile(score, fullgraph=True, options=dict(options))

    def step() -> None:
        with torch.no_grad():
            with nvtx.range("prepare"):
                features = request.cuda()
                features = (features - features.mean(0)) / features.std(0).clamp(min=1e-3)
            with nvtx.range("score"):
                torch.compiler.cudagraph_mark_step_begin()
                scores = compiled_score(features)
            with nvtx.range("rank"):
                scores.topk(RESULTS).indices.cpu()

    return step
