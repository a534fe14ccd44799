"""Three recursive networks. With a and b for a node's left and right children, each at a fixed length:

    recursive       p = tanh(W [a; b] + c)                                  Socher et al. 2010
    untied          the same, with a W for each construction                Socher et al. 2013
    matrix-vector   p = tanh(W [B a; A b] + c), and P = W_M [A; B]          Socher et al. 2012

A word's matrix is diagonal plus rank 3. Every parameter is a change from where the network starts, which is
W = W_M = [I I] / 2 and A = I, so a penalty pulls it towards addition.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

RANK = 3
SPREAD = 0.5  # The root mean square of a child's entries, at which tanh bends without saturating.

Weights = Mapping[str, Tensor]


@dataclass(frozen=True)
class Forest:
    """Trees as rows. `levels` lists the steps, so that each one's children come before it.

    `vectors` is filled in for words. `children` is -1 for them. `slot` is a word's row among the matrices,
    or a step's among the constructions; -1 where there is none.
    """

    vectors: Tensor  # (rows, dims)
    children: Tensor  # (rows, 2)
    slot: Tensor  # (rows,)
    levels: list[Tensor]


def initial(dims: int, *, constructions: int, words: int, generator: torch.Generator) -> dict[str, Tensor]:
    weights = {"W": torch.zeros(2 * dims, dims), "c": torch.zeros(dims)}
    if constructions:
        weights["untied"] = torch.zeros(constructions, 2 * dims, dims)
    if words:
        # A diagonal, then the two factors. One is random, or neither would have a gradient.
        matrices = torch.zeros(words, 1 + 2 * RANK, dims)
        matrices[:, -RANK:] = torch.randn(words, RANK, dims, generator=generator) / math.sqrt(dims)
        weights |= {"W_M": torch.zeros(2 * dims, dims), "matrices": matrices.flatten(1)}
    return weights


def forward(weights: Weights, forest: Forest) -> Tensor:
    """Every row's vector, on the scale of the unit-length word vectors."""
    vectors = forest.vectors.clone()
    scale = SPREAD * math.sqrt(vectors.shape[1])
    for rows in forest.levels:
        children = forest.children[rows]
        sides = scale * functional.normalize(vectors[children], dim=2)
        if "matrices" in weights:
            sides = _transform(weights, forest, children.flip(1).flatten(), sides.flatten(0, 1)).view_as(
                sides
            )
        total = _merge(weights["W"], sides) + weights["c"]
        if "untied" in weights:
            for slot in set(forest.slot[rows].tolist()) - {-1}:
                own = torch.nonzero(forest.slot[rows] == slot)[:, 0]
                total = total.index_add(0, own, sides[own].flatten(1) @ weights["untied"][slot])
        vectors[rows] = torch.tanh(total) / scale
    return vectors


def _merge(change: Tensor, sides: Tensor) -> Tensor:
    return sides.mean(dim=1) + sides.flatten(1) @ change


def _transform(weights: Weights, forest: Forest, rows: Tensor, x: Tensor) -> Tensor:
    """Each row's matrix times its row of x. A phrase's is never formed, since P x = W_M [A x; B x]."""
    is_step = forest.children[rows, 0] >= 0
    result = x
    if len(words := torch.nonzero(~is_step & (forest.slot[rows] >= 0))[:, 0]):
        own = functional.embedding(forest.slot[rows[words]], weights["matrices"], sparse=True)
        diagonal, left, right = own.view(len(words), -1, x.shape[1]).split([1, RANK, RANK], dim=1)
        given = x[words, None]
        change = diagonal * given + (right * given).sum(dim=2, keepdim=True).mT @ left
        result = result.index_add(0, words, change[:, 0])
    if len(steps := torch.nonzero(is_step)[:, 0]):
        below = forest.children[rows[steps]].flatten()
        parts = _transform(weights, forest, below, x[steps].repeat_interleave(2, dim=0))
        result = result.index_put((steps,), _merge(weights["W_M"], parts.view(len(steps), 2, -1)))
    return result
