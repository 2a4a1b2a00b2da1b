"""Sums over the draws of a (draws, N) log-likelihood that is never held, or copied, whole.

Each kernel gets a block of whole columns, wherever that block lives, and works through it in tiles
that fit a core's cache. A tile is shifted before any product is taken, so a large offset costs no
accuracy. Only the first pass multiplies columns as they are stored, where their offsets are small.
Every read recomputes two checksums a column, and raises if they have changed.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import NDArray

from bayesbook._inputs import FloatArray
from bayesbook.influence._draws._monte_carlo import Batches, BatchSums

TILE_ENTRIES = 40_000  # stays in a core's cache between one step and the next
BATCH_TILES = 8  # a tile that spans a batch may be so many times larger, to keep its rows long
TILE_SHARE = 64  # but it is at most one such part of its block
TILE_DRAWS = 16  # few and long rows stream from memory fastest
FREE_FACTORS = 12  # a product with so many costs about as much as the reading
PROBES = 2  # a constant, and an erratic sequence that notices reordering
MOST_OFFSET = 1e5  # over a column's swing; unshifted, such a column keeps about 10 digits
MOST_GATHERED = 1 / 32  # the share of a block's columns that may be copied, to be shifted
UNSHIFTED_ROUNDING = 1e-11  # of the offset
CHECKSUM_ROUNDING = 1e-9  # relative; far above what another order of summation changes

Block = NDArray[Any]
Reduced = tuple[FloatArray, FloatArray]  # by column, and summed over columns


class Columns(Protocol):
    """A reader of the log-likelihood, with chains end to end and groups summed."""

    def map(self, function: Callable[..., Reduced], task: str, *per_column: FloatArray) -> Reduced:
        """Apply a kernel to each block; join its first results and add its second."""

    def take(self, indices: NDArray[np.intp]) -> FloatArray:
        """Return a copy of these columns."""

    def raise_non_finite(self) -> NoReturn:
        """Name the entry that made a sum non-finite."""


@dataclass(frozen=True)
class Held:
    """`Columns` that are already in memory."""

    array: FloatArray

    def map(self, function: Callable[..., Reduced], task: str, *per_column: FloatArray) -> Reduced:
        """Apply a kernel to the one block."""
        return function(self.array, *per_column)

    def take(self, indices: NDArray[np.intp]) -> FloatArray:
        """Return a copy of these columns."""
        return self.array[:, indices]

    def raise_non_finite(self) -> NoReturn:
        """The entries are finite, so their products overflowed."""
        raise ValueError("group_log_prior and values are so large that their products overflow")


@dataclass(frozen=True)
class Spread:
    """The (P, N) scores' errors, each column's cumulants, and each batch's (P,) jackknife term."""

    scores_mcse: FloatArray
    variance: FloatArray
    third_cumulant: FloatArray
    products: FloatArray


class Passes:
    """The passes over one log-likelihood ℓ. Making it runs the first, which finds the scores."""

    def __init__(self, columns: Columns, centred: FloatArray):
        self._columns = columns
        draws, middle = len(centred), len(centred) // 2
        steps = np.arange(draws)
        self._probes = np.column_stack([np.ones(draws), np.sin(steps**2.0)]) / draws
        self._left = left = self._with_probes(centred)
        with np.errstate(invalid="ignore", over="ignore"):
            stacked = columns.map(partial(_half_sums, left), "Scores")[0]
        if not np.isfinite(stacked).all():
            columns.raise_non_finite()
        anchor, sums = stacked[0], stacked[2:].reshape(2, left.shape[1], -1)
        checksums = sums[:, :PROBES].sum(axis=0)
        self._means = anchor + checksums[0]
        self._tolerance = CHECKSUM_ROUNDING * np.abs(checksums).sum(axis=0) + stacked[1]
        self._checksums = checksums - np.outer(left[:, :PROBES].sum(axis=0), self._means - anchor)
        for half, part in zip(sums, np.split(centred, [middle]), strict=True):
            half[PROBES:] -= np.outer(part.sum(axis=0) / draws, checksums[0])
        self.half_shares = sums[:, PROBES:]  # (2, P, N): each half's share of the covariance

    def spread(self, batches: Batches, halves: FloatArray) -> Spread:
        """Batch errors and cumulants. A batch's term is its scores times the other half's."""
        kernel = partial(_spread, self._left, batches.edges)
        stacked, products = self._columns.map(kernel, "Monte Carlo errors", self._means, halves)
        self._verify(stacked[:PROBES])
        variance, third = stacked[-2:]
        return Spread(stacked[PROBES:-2], variance, third, products)

    def covariance(
        self, centred: FloatArray, batches: Batches, task: str
    ) -> tuple[FloatArray, FloatArray]:
        """Cov(f, ℓ) for (draws, K) functions f, and its Monte Carlo error: each (K, N)."""
        kernel = partial(_covariance, self._with_probes(centred), batches.edges)
        stacked = self._columns.map(kernel, task, self._means)[0]
        self._verify(stacked[:PROBES])
        value, error = np.split(stacked[PROBES:], 2)
        return value, error

    def bends(
        self, batches: Batches, terms: FloatArray, rows: NDArray[np.intp] | None
    ) -> tuple[FloatArray, FloatArray]:
        """Cov(g, ℓ²/2 + cℓ + d) for the (2, k) ``terms`` c and d, and its error: each (P, k)."""
        kernel = partial(_bends, self._left, batches.edges)
        stacked = self.apply(kernel, "Leave one out", rows, terms)
        self._verify(stacked[:PROBES], slice(None) if rows is None else rows)
        value, error = np.split(stacked[PROBES:], 2)
        return value, error

    def apply(
        self,
        kernel: Callable[..., Reduced],
        task: str,
        rows: NDArray[np.intp] | None,
        per_column: FloatArray,
    ) -> FloatArray:
        """What ``kernel(block, means, per_column)`` gives by column, for these rows or for all."""
        if rows is None:
            return self._columns.map(kernel, task, self._means, per_column)[0]
        return kernel(self._columns.take(rows), self._means[rows], per_column)[0]

    def combine(self, coefficients: FloatArray, task: str) -> FloatArray:
        """The centred sums of ℓ with (B, N) coefficients, at each draw: (draws, B)."""
        kernel = partial(_combine, self._probes)
        checksums, sums = self._columns.map(kernel, task, self._means, coefficients)
        self._verify(checksums)
        return sums

    def take(self, rows: NDArray[np.intp]) -> FloatArray:
        """The centred columns of these rows: (draws, k)."""
        columns = self._columns.take(rows)
        columns -= self._means[rows]
        self._verify(self._probes.T @ columns, rows)
        return columns

    def _with_probes(self, centred: FloatArray) -> FloatArray:
        return np.column_stack([self._probes, centred / len(centred)])

    def _verify(self, checksums: FloatArray, rows: NDArray[np.intp] | slice = slice(None)) -> None:
        if not np.all(np.abs(checksums - self._checksums[:, rows]) <= self._tolerance[rows]):
            raise ValueError(
                "log_lik has changed since this fit was made. It is read again, not copied: "
                "make a new fit, and pass a copy if you go on to overwrite it"
            )


def _half_sums(left: FloatArray, block: Block) -> Reduced:
    """Each column's first entry, a bound on rounding, and the halves' sums about that entry."""
    stacked = np.zeros((2 + 2 * left.shape[1], block.shape[1]))
    stacked[0] = block[0]
    anchor, sums = stacked[0], stacked[2:].reshape(2, left.shape[1], -1)
    with np.errstate(invalid="ignore", over="ignore"):
        swing = np.abs(block[:: max(1, len(block) // 4)] - anchor).max(axis=0)
        far = ~(np.abs(anchor) < MOST_OFFSET * swing)
        as_stored = block.dtype == np.float64 and min(block.strides) == block.itemsize
        if not as_stored or far.mean() > MOST_GATHERED:
            _add_shifted_halves(sums, left, block, anchor)
            return stacked, np.empty(0)
        middle = len(block) // 2
        for half, draws in zip(sums, (slice(middle), slice(middle, None)), strict=True):
            np.matmul(left[draws].T, block[draws], out=half)
            half -= np.outer(left[draws].sum(axis=0), anchor)
        stacked[1, ~far] = UNSHIFTED_ROUNDING * np.abs(anchor[~far])
        if far.any():
            again = np.zeros_like(sums[..., far])
            _add_shifted_halves(again, left, block[:, far], anchor[far])
            sums[..., far] = again
    return stacked, np.empty(0)


def _add_shifted_halves(
    sums: FloatArray, left: FloatArray, block: Block, anchor: FloatArray
) -> None:
    for columns, tiles in _strips(block, anchor, [0, len(block) // 2, len(block)], left.shape[1]):
        for half, draws, tile in tiles:
            sums[half, :, columns] += left[draws].T @ tile


def _spread(
    left: FloatArray, edges: Sequence[int], block: Block, means: FloatArray, halves: FloatArray
) -> Reduced:
    count = len(edges) - 1
    stacked = np.zeros((left.shape[1] + 2, len(means)))
    products = np.zeros((count, left.shape[1] - PROBES))
    for columns, tiles in _strips(block, means, edges, None):
        sums = BatchSums(edges)
        others = halves[::-1, :, columns, None]
        for batch, draws, tile in tiles:
            part = left[draws].T @ tile
            products[batch] += (part[PROBES:, None] @ others[2 * batch // count]).ravel()
            sums.add(batch, part)
            stacked[-2, columns] += np.einsum("dn,dn->n", tile, tile) / len(left)
            stacked[-1, columns] += np.einsum("dn,dn,dn->n", tile, tile, tile) / len(left)
        stacked[:PROBES, columns] = sums.total[:PROBES]
        stacked[PROBES:-2, columns] = sums.error()[PROBES:]
    return stacked, products


def _covariance(left: FloatArray, edges: Sequence[int], block: Block, means: FloatArray) -> Reduced:
    stacked = np.zeros((2 * left.shape[1] - PROBES, len(means)))
    for columns, tiles in _strips(block, means, edges, None):
        sums = BatchSums(edges)
        for batch, draws, tile in tiles:
            sums.add(batch, left[draws].T @ tile)
        stacked[:, columns] = np.vstack([sums.total, sums.error()[PROBES:]])
    return stacked, np.empty(0)


def _bends(
    left: FloatArray, edges: Sequence[int], block: Block, means: FloatArray, terms: FloatArray
) -> Reduced:
    stacked = np.zeros((2 * left.shape[1] - PROBES, len(means)))
    for columns, tiles in _strips(block, means, edges, None):
        sums = BatchSums(edges)
        for batch, draws, tile in tiles:
            stacked[:PROBES, columns] += left[draws, :PROBES].T @ tile
            tile *= tile / 2 + terms[0, columns]
            tile += terms[1, columns]
            sums.add(batch, left[draws, PROBES:].T @ tile)
        stacked[PROBES:, columns] = np.vstack([sums.total, sums.error()])
    return stacked, np.empty(0)


def _combine(
    probes: FloatArray, block: Block, means: FloatArray, coefficients: FloatArray
) -> Reduced:
    checksums = np.zeros((PROBES, len(means)))
    sums = np.zeros((len(block), len(coefficients)))
    for columns, tiles in _strips(block, means, [0, len(block)], len(coefficients)):
        for _, draws, tile in tiles:
            checksums[:, columns] += probes[draws].T @ tile
            sums[draws] += tile @ coefficients[:, columns].T
    return checksums, sums


def _strips(
    block: Block, shift: FloatArray, edges: Sequence[int], factors: int | None
) -> Iterator[tuple[slice, Iterator[tuple[int, slice, FloatArray]]]]:
    """Runs of columns, each with its shifted tiles: their run between edges, draws and entries.

    A tile spans a whole run if ``factors`` is None. Otherwise it is flat, unless the block is
    stored by column or its product with so many factors outweighs the reading.
    """
    height = int(np.diff(edges).max())
    if factors is not None and block.strides[0] > block.strides[1]:
        for_products = 4 * (factors - FREE_FACTORS)  # draws, which spread the cost of adding up
        height = min(height, max(TILE_DRAWS, TILE_ENTRIES // len(shift), for_products))
    entries = TILE_ENTRIES
    if factors is None:
        entries = int(np.clip(block.size // TILE_SHARE, entries, BATCH_TILES * entries))
    width = min(len(shift), max(1, entries // height))
    buffer = np.empty_like(block[:height, :width], dtype=np.float64)

    def tiles(columns: slice) -> Iterator[tuple[int, slice, FloatArray]]:
        for run, (first, last) in enumerate(pairwise(edges)):
            for top in range(first, last, height):
                draws = slice(top, min(top + height, last))
                piece = block[draws, columns]
                tile = buffer[: len(piece), : piece.shape[1]]
                yield run, draws, np.subtract(piece, shift[columns], out=tile)

    for start in range(0, len(shift), width):
        columns = slice(start, start + width)
        yield columns, tiles(columns)
