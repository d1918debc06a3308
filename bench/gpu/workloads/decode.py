"""Greedy token-by-token decoding with a KV cache. A step is one token."""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.cuda import nvtx
from torch.nn import functional

WIDTH, HEADS, LAYERS, VOCABULARY, CONTEXT = 512, 8, 12, 50_000, 128


def make_linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False, device="cuda", dtype=torch.float16)


def normalize(hidden: Tensor) -> Tensor:
    return functional.rms_norm(hidden, (WIDTH,), eps=1e-5)


class DecoderLayer:
    def __init__(self) -> None:
        self.project_in = make_linear(WIDTH, 3 * WIDTH)
        self.project_out = make_linear(WIDTH, WIDTH)
        self.expand = make_linear(WIDTH, 4 * WIDTH)
        self.contract = make_linear(2 * WIDTH, WIDTH)
        shape = (2, HEADS, CONTEXT, WIDTH // HEADS)
        self.keys, self.values = torch.zeros(shape, device="cuda", dtype=torch.float16)

    def __call__(self, hidden: Tensor, position: int, mask: Tensor) -> Tensor:
        query, key, value = self.project_in(normalize(hidden)).view(3, HEADS, -1)
        self.keys[:, position] = key
        self.values[:, position] = value
        # The whole cache under a mask, so that every token costs the same.
        scores = query.unsqueeze(1) @ self.keys.mT * (WIDTH // HEADS) ** -0.5 + mask
        hidden = hidden + self.project_out((scores.softmax(-1) @ self.values).view(1, WIDTH))
        gate, content = self.expand(normalize(hidden)).chunk(2, dim=-1)
        update: Tensor = self.contract(functional.silu(gate) * content)
        return hidden + update


def make_step() -> Callable[[], None]:
    torch.manual_seed(0)
    embedding = nn.Embedding(VOCABULARY, WIDTH, device="cuda", dtype=torch.float16)
    layers = [DecoderLayer() for _ in range(LAYERS)]
    head = make_linear(WIDTH, VOCABULARY)
    masks = torch.full((CONTEXT, CONTEXT), -torch.inf, device="cuda", dtype=torch.float16).triu(1)
    positions = itertools.cycle(range(CONTEXT))
    token = 0

    def step() -> None:
        nonlocal token
        position = next(positions)
        with torch.inference_mode():
            with nvtx.range("embed"):
                hidden = embedding(torch.tensor([token], device="cuda"))
            with nvtx.range("layers"):
                for layer in layers:
                    hidden = layer(hidden, position, masks[position])
            with nvtx.range("sample"):
                token = int(head(normalize(hidden)).argmax())

    return step
