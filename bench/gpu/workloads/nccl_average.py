"""An NCCL collective on one rank."""

import atexit
from collections.abc import Callable

import torch
from torch import distributed


def make_step() -> Callable[[], None]:
    distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)
    atexit.register(distributed.destroy_process_group)
    values = torch.ones(1 << 20, device="cuda")

    def step() -> None:
        # On one rank a sum does nothing, but an average still launches a kernel.
        distributed.all_reduce(values, distributed.ReduceOp.AVG)
        torch.cuda.synchronize()

    return step
