"""PyTorch jobs, named by the first argument. Each step runs one `erfinv` kernel."""

import json
import os
import signal
import sys
import time

import torch

STEPS = 20


def step(values):
    with torch.cuda.nvtx.range("step"):
        (values.cuda() @ values.cuda().T).clamp(0, 0.5).erfinv().sum().item()


def steps(count=STEPS):
    for _ in range(count):
        step(torch.rand(64, 64))


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return STEPS * 4

    def __getitem__(self, index):
        with torch.cuda.nvtx.range("sample"):
            return torch.rand(64)


def data_loader():
    torch.cuda.init()
    for batch in torch.utils.data.DataLoader(Samples(), batch_size=4, num_workers=2):
        step(batch)


def distributed():
    torch.distributed.init_process_group("gloo")
    steps()
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


def killed():
    steps()
    with torch.cuda.nvtx.range("last step"):
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGKILL)


def annotated():
    with torch.autograd.profiler.emit_nvtx(record_shapes=True):
        steps()


def switched():
    steps()
    torch.cuda.profiler.start()
    steps()
    torch.cuda.profiler.stop()
    steps()


def graphed():
    """Captures a forward and a backward pass before it resumes, and replays them after."""
    values = torch.rand(64, 64, device="cuda", requires_grad=True)
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.stream(side):
        values.erfinv().sum().backward()
    torch.cuda.synchronize()
    values.grad = None
    with torch.autograd.profiler.emit_nvtx(), torch.cuda.graph(graph):
        with torch.cuda.nvtx.range("model"):
            loss = values.erfinv().sum()
        loss.backward()
    torch.cuda.profiler.start()
    for _ in range(STEPS):
        with torch.cuda.nvtx.range("model"):
            graph.replay()
    torch.cuda.synchronize()


def profiled():
    """Prints what torch.profiler saw in two profiles, with unprofiled steps around them."""
    profiles = []
    for _ in range(2):
        if profiles or sys.argv[2:] != ["first"]:
            steps()
        with torch.profiler.profile() as profile:
            steps()
        events = profile.events()
        kernels = [e for e in events if e.device_type.name == "CUDA" and "erfinv" in e.name]
        operators = [e for e in events if e.name == "aten::erfinv"]
        delays = [
            kernel.time_range.start - operator.time_range.start
            for kernel, operator in zip(kernels, operators, strict=False)
        ]
        profiles.append(
            {
                "kernels": len(kernels),
                "linked": sum(len(operator.kernels) for operator in operators),
                "launches": sum(e.name == "cudaLaunchKernel" for e in events),
                "device_events": sum(e.device_type.name == "CUDA" for e in events),
                "kernel_us": sum(kernel.time_range.elapsed_us() for kernel in kernels),
                "least_delay_us": min(delays, default=0),
            }
        )
    steps()
    print(json.dumps(profiles))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
