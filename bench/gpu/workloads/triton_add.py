"""A Triton kernel, which is loaded and launched through the driver API."""

from collections.abc import Callable

import torch
import triton
import triton.language as tl

SIZE, BLOCK = 1 << 20, 1024


def add_one(values: tl.tensor, block: tl.constexpr) -> None:
    addresses = values + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(addresses, tl.load(addresses) + 1)


def make_step() -> Callable[[], None]:
    kernel = triton.jit(add_one)
    values = torch.zeros(SIZE, device="cuda")

    def step() -> None:
        kernel[(SIZE // BLOCK,)](values, BLOCK)
        torch.cuda.synchronize()

    return step
