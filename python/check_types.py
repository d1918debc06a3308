"""Never run. ./dev lint fails on an unused ignore here if a decorator loses a signature."""

import weft


@weft.range
def bare(count: int) -> str:
    return str(count)


class Service:
    @weft.range("named", category="net", size=weft.Bytes(1))
    async def named(self, *, count: int) -> str:
        with weft.range("block"):
            return bare(count)


async def use() -> None:
    bare("1")  # type: ignore[arg-type]
    await Service().named()  # type: ignore[call-arg]
    _: int = await Service().named(count=1)  # type: ignore[assignment]
