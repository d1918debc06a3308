"""Eager training of a small transformer encoder."""

from collections.abc import Callable

import torch
from torch import nn
from torch.cuda import nvtx

BATCH, LENGTH, WIDTH, HEADS, LAYERS, VOCABULARY = 16, 64, 256, 4, 4, 1000


def make_step() -> Callable[[], None]:
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH),
        nn.TransformerEncoder(layer, LAYERS),
        nn.Linear(WIDTH, VOCABULARY),
    ).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    batch = torch.randint(VOCABULARY, (2, BATCH, LENGTH)).pin_memory()

    def step() -> None:
        with nvtx.range("load"):
            tokens, labels = batch.cuda(non_blocking=True)
        with nvtx.range("forward"):
            loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), labels.flatten())
        with nvtx.range("backward"):
            loss.backward()
        with nvtx.range("optimizer"):
            optimizer.step()
            optimizer.zero_grad()
        loss.item()

    return step
