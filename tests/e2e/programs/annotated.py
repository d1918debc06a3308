"""annotated.py SCENARIO...: uses the package weft. Each scenario also holds when it is untraced."""

import asyncio
import contextlib
import copy
import gc
import inspect
import json
import os
import pickle
import random
import sys
import threading
import types
import weakref

import weft

shared = weft.range("shared")


@contextlib.contextmanager
def raises(kind, message=""):
    try:
        yield
    except kind as error:
        assert message in str(error), error
    else:
        raise AssertionError(f"no {kind}")


def in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()


class Unprintable:
    def __str__(self):
        raise RuntimeError


def events():
    with weft.range("typed", category="io", n=-3, x=0.5, yes=True, s="é", other=[1], name=None):
        weft.mark("odd \ud800", s="\udc80", big=2**64, huge=1 << 20000, bad=Unprintable())
    weft.mark("units", size=weft.Bytes(5), at=weft.Address(16), top=2**64 - 1, low=-(2**63))
    weft.counter("depth", 3)
    weft.begin("begun", n=1)
    weft.end()
    in_thread(weft.stop, weft.start("by id", n=2))
    weft.start_named("by name", n=3)
    in_thread(weft.stop_named, "by name")

    first, second = weft.unique_id(), weft.unique_id()
    weft.mark("sent", flow_out=first)
    weft.mark("also sent", flow_out=[second])
    weft.mark("sent afar", global_flow_out=first)

    def receive():
        weft.name_thread("receiver")
        with weft.range("received", flow_in=(first, second), global_flow_in=first):
            pass

    in_thread(receive)

    start = weft.now()
    weft.span("disk", start, start + 5000, "seek", n=4)
    clock = weft.Clock(1e6, 100, start)
    clock.sync(1100, start + 2_000_000)
    weft.span("board", 200, 300, "slow tick", clock=clock)


def interleaving():
    """Steps generators and coroutines at random, and prints the order of each range's two ends."""
    rng = random.Random(1)
    order = []
    reused = weft.range("interleaved")

    @contextlib.contextmanager
    def by_generator():
        with reused:
            yield

    class ByClass:
        def __enter__(self):
            reused.__enter__()

        def __exit__(self, *error):
            reused.__exit__(*error)

    @contextlib.contextmanager
    def by_stack():
        with contextlib.ExitStack() as stack:
            stack.enter_context(reused)
            yield

    def manager():
        return rng.choice(
            [reused, weft.range("interleaved"), by_generator(), ByClass(), by_stack()]
        )

    def enter():
        order.append(len(order))
        return order[-1]

    def plain(depth):
        with manager():
            number = enter()
            if depth:
                plain(depth - 1)
            order.append(number)

    @types.coroutine
    def generator(depth):
        with manager():
            outer = enter()
            try:
                yield
                with manager():
                    inner = enter()
                    try:
                        yield from generator(depth - 1) if depth else [None]
                    finally:
                        order.append(inner)
                plain(1)
            finally:
                order.append(outer)

    async def coroutine():
        with manager():
            number = enter()
            try:
                await generator(1)
            finally:
                order.append(number)

    def step(task):
        with contextlib.suppress(StopIteration, KeyError):
            task.throw(KeyError) if rng.random() < 0.1 else task.send(None)
            tasks.append(task)

    tasks = [rng.choice([coroutine, lambda: generator(1)])() for _ in range(40)]
    while tasks:
        task = tasks.pop(rng.randrange(len(tasks)))
        if rng.random() < 0.1:
            task.close()
        else:
            in_thread(step, task) if rng.random() < 0.3 else step(task)
    print(json.dumps(order))


def nesting():
    @contextlib.contextmanager
    def phase():
        with weft.range("middle"):
            yield

    async def request():
        weft.range("inner")(lambda: None)()

    with weft.range("outer"), phase():
        asyncio.run(request())


def decorators():
    @weft.range
    def bare(a, /, b: int = 2, *rest, **more):
        """Documented."""
        return a, b, rest, more

    assert bare(1, 2, 3, self=4) == (1, 2, (3,), {"self": 4})
    assert str(inspect.signature(bare)) == "(a, /, b: int = 2, *rest, **more)"
    assert (bare.__name__, bare.__doc__) == ("bare", "Documented.")

    class Model:
        @weft.range(category="model")
        def method(self):
            return self

        @weft.range("static")
        @staticmethod
        def static():
            return 1

        @weft.range("of class")
        @classmethod
        def of_class(cls):
            return cls

    model = Model()
    assert (model.method(), model.static(), model.of_class()) == (model, 1, Model)
    assert weft.range(len)("ab") == 2

    @weft.range("recursive")
    def recursive(depth):
        recursive(depth - 1) if depth else {}["absent"]

    with raises(KeyError):
        recursive(49)

    @weft.range("generator")
    def generator():
        return (yield 1)

    one, other = generator(), generator()
    assert inspect.isgeneratorfunction(generator) and next(one) == next(other) == 1
    with raises(StopIteration, "sent"):
        one.send("sent")
    del other
    generator()  # Never started.


def asynchronous():
    cleaned = []

    @weft.range("stream")
    async def stream():
        try:
            while True:
                try:
                    yield (yield "first")
                except KeyError:
                    yield "caught"
                    return
        finally:
            await asyncio.sleep(0)
            cleaned.append(True)

    @weft.range("task")
    async def task(number):
        with shared:
            await asyncio.sleep(0 if number else 1000)
        return number

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, error: cleaned.append(error))
        stuck = asyncio.create_task(task(0))
        assert await asyncio.gather(*map(task, range(1, 100))) == list(range(1, 100))
        stuck.cancel()
        ended, closed, left = stream(), stream(), stream()
        assert [await anext(one) for one in (ended, closed, left)] == ["first"] * 3
        assert await ended.asend("echo") == "echo"
        assert await ended.athrow(KeyError()) == "caught"
        assert [value async for value in ended] == []
        await closed.aclose()
        return left  # For the loop to close.

    assert inspect.iscoroutinefunction(task) and inspect.isasyncgenfunction(stream)
    asyncio.run(main())
    assert cleaned == [True] * 3, cleaned


def threads():
    barrier = threading.Barrier(4)

    def work():
        for _ in range(25):
            with shared:
                barrier.wait()
                with shared, contextlib.suppress(KeyError), shared:
                    raise KeyError

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def forks():
    def held():
        with weft.range("suspended"):
            yield

    before = held()
    next(before)
    with shared:
        child = os.fork()
        own = held()
        next(own)
        before.close()
        with shared:
            pass
    if child == 0:
        os._exit(0)  # With its own range open, which the end of its parent's must not close.
    own.close()
    assert os.waitpid(child, 0)[1] == 0


def switches():
    class Costly:
        def __str__(self):
            raise SystemExit("str() was called while paused")

    with shared:
        weft.pause()
        assert not weft.is_recording()
        with shared, weft.range("unseen", value=Costly()):
            weft.resume()
        weft.pause_thread()
        weft.mark("unseen")
        in_thread(weft.mark, "other thread")
        weft.resume_thread()
        weft.disable("io")
        with weft.range("unseen", category="io"):
            weft.enable("io")
            weft.mark("enabled", category="io")
    weft.snapshot("asked for")
    print(weft.is_recording())


def out_of_order():
    outer, inner = weft.range("outer"), weft.range("inner")
    outer.__enter__()
    inner.__enter__()
    in_thread(inner.__exit__, None, None, None)
    outer.__exit__(None, None, None)
    with weft.range("a"), weft.range("b"):
        inner.__exit__(None, None, None)


def objects():
    for clone in copy.deepcopy, lambda held: pickle.loads(pickle.dumps(held)):
        with clone(weft.range("copied", category="io", size=weft.Bytes(1))) as held:
            assert type(held.keywords["size"]) is weft.Bytes

    owner = Unprintable()
    owner.range = weft.range("in a cycle", owner=owner)
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None

    def use_everything():
        def suspended():
            with weft.range("leak check", category="io", text="\ud800", other=[], flow_in=[]):
                yield

        with weft.range("leak check", n=2**70):
            list(suspended())

    blocks = []
    for _ in range(2):
        for _ in range(500):
            use_everything()
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 100, blocks


def mistakes():
    with raises(TypeError, "needs a name"), weft.range():
        pass
    for kind, message, call in [
        (TypeError, "a name or a function, not 3", lambda: weft.range(3)),
        (TypeError, "a name or a function", lambda: weft.range(Unprintable)),
        (TypeError, "not 2 values", lambda: weft.range("a", "b")),
        (TypeError, "the name must be a str", lambda: weft.mark(b"a")),
        (TypeError, "expected a name", lambda: weft.start()),
        (TypeError, "category must be a str", lambda: weft.range("a", category=1)),
        (TypeError, "flow_in must be an int", lambda: weft.mark("a", flow_in=["b"])),
        (TypeError, "real number", lambda: weft.counter("a", "b")),
        (TypeError, "no keyword 'unit'", lambda: weft.counter("a", 1, unit="b")),
        (TypeError, "the id must be an int", lambda: weft.stop("a")),
        (ValueError, "the start must be from 0", lambda: weft.span("a", -1, 0, "b")),
        (TypeError, "the end must be an int", lambda: weft.span("a", 0, 0.5, "b")),
        (ValueError, "must be positive", lambda: weft.Clock(0, 0)),
    ]:
        with raises(kind, message):
            call()


for scenario in sys.argv[1:]:
    globals()[scenario]()
