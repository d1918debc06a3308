"""workers.py START_METHOD: four workers record three ranges each, and two are then terminated."""

import ctypes
import multiprocessing
import sys
import time


def work(recorded, stays):
    roctx = ctypes.CDLL(None)
    for _ in range(3):
        roctx.roctxRangePushA(b"task")
        roctx.roctxRangePop()
    recorded.send(None)
    time.sleep(600 if stays else 0)


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    for stays in (False, False, True, True):
        ours, theirs = context.Pipe()
        worker = context.Process(target=work, args=(theirs, stays))
        worker.start()
        ours.recv()
        if stays:
            worker.terminate()
        worker.join()
