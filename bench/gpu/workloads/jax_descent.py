"""Gradient descent on a two-layer network in JAX."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

WIDTH = 512


def loss(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    return jnp.mean((jnp.tanh(inputs @ weights[0]) @ weights[1] - inputs) ** 2)


def make_step() -> Callable[[], None]:
    weights = jnp.full((2, WIDTH, WIDTH), 0.01)
    inputs = jnp.ones((WIDTH, WIDTH))
    update = jax.jit(lambda old, batch: old - 0.01 * jax.grad(loss)(old, batch))

    def step() -> None:
        nonlocal weights
        weights = update(weights, inputs).block_until_ready()

    return step
