"""Counting statistics on a fixed grid, and keeping the strongest of them.

Bin 0 holds untestable pairs. The others are the leading bits of the float32 `strength + 4`, which
makes them 1/1024 wide below 4, 1/512 wide below 12, and so on.
"""

from typing import NamedTuple

import numpy as np

from ooc_diffcorr.stats.compiled import compiled, inlined, lean

_OFFSET = np.float32(4)
_DROPPED_BITS = 11
_BIN_ZERO = (int(_OFFSET.view(np.int32)) >> _DROPPED_BITS) - 1

# The top bit of a count marks a bin whose pairs need a closer look: one that is kept, or that a
# cut runs through. Counting loads that bit anyway, so the other 99% of pairs cost nothing more.
WATCHED = np.uint32(1 << 31)
# The places in a row, and the strengths, of the pairs that fell into watched bins.
Notes = tuple[np.ndarray, np.ndarray]


def bin_of(strength: np.ndarray | float) -> np.ndarray:
    shifted = np.asarray(np.maximum(strength, 0), np.float32) + _OFFSET
    return (shifted.view(np.int32) >> _DROPPED_BITS) - _BIN_ZERO


def lower_edge(bins: np.ndarray | int) -> np.ndarray:
    bits = (np.asarray(np.maximum(bins, 1), np.int32) + _BIN_ZERO) << _DROPPED_BITS
    return bits.astype(np.int32).view(np.float32).astype(np.float64) - 4


class Strongest(NamedTuple):
    """The pairs in bins from `state[1]` up. That floor rises to keep their number near `keep`."""

    places: np.ndarray
    strengths: np.ndarray
    state: np.ndarray  # how many are held, the floor
    keep: int  # 0: gather nothing, and count nothing for π0
    cuts: np.ndarray  # for each bin, the strength in it at which p is one of LAMBDAS, or NaN
    below_cuts: np.ndarray  # a histogram of the pairs at or below the cut of their bin
    perfect: np.ndarray  # a histogram of the pairs with r = ±1 in some classes but not all


@compiled
def find_bin(strength: np.float32) -> np.int32:
    """`bin_of`, for compiled code."""
    bits = np.float32(strength + _OFFSET).view(np.int32)
    return np.int32((bits >> _DROPPED_BITS) - _BIN_ZERO) if strength >= 0 else np.int32(0)


@compiled
def room_for_notes(size: int) -> Notes:
    return np.empty(size, np.uint32), np.empty(size, np.float32)


@compiled
def count_run(
    strengths: np.ndarray, first_place: int, histogram: np.ndarray, strongest: Strongest
) -> None:
    """Count a run of pairs, with NaN for untestable ones."""
    notes = room_for_notes(len(strengths))
    n_notes = count_strengths(strengths, histogram, notes)
    inspect(notes, n_notes, first_place, histogram, strongest)


@lean
def count_strengths(strengths: np.ndarray, histogram: np.ndarray, notes: Notes) -> np.uint64:
    """Count strengths, and return how many of them were noted."""
    bins = notes[0]  # a note only takes the place of a bin that has been counted
    last, n_notes = np.int32(len(histogram) - 1), np.uint64(0)
    for j in range(strengths.size):
        bins[j] = min(find_bin(strengths[j]), last)
    for j in range(strengths.size):
        if count(histogram, bins[j]):
            n_notes = note(notes, n_notes, j, strengths[j])
    return n_notes


@inlined
def count(histogram: np.ndarray, own: int) -> bool:
    """Count a pair in its bin, and say if that is watched."""
    total = np.uint32(histogram[own] + np.uint32(1))
    histogram[own] = total
    return bool(total >= WATCHED)


@inlined
def note(notes: Notes, n_notes: np.uint64, j: int, strength: np.float32) -> np.uint64:
    notes[0][n_notes], notes[1][n_notes] = j, strength
    return n_notes + np.uint64(1)


@lean
def inspect(
    notes: Notes, n_notes: int, first_place: int, histogram: np.ndarray, strongest: Strongest
) -> None:
    """Count the noted pairs against the cuts, and keep the strong ones."""
    held, floor, last = strongest.state[0], strongest.state[1], len(histogram) - 1
    for k in range(n_notes):
        strength = notes[1][k]
        own = min(find_bin(strength), last)
        strongest.below_cuts[own] += strength <= strongest.cuts[own]
        if own >= floor:
            strongest.places[held], strongest.strengths[held] = first_place + notes[0][k], strength
            held += 1
    strongest.state[0] = held
    if held > 2 * strongest.keep:
        _raise_floor(histogram, strongest)


@compiled
def watch(histogram: np.ndarray, strongest: Strongest) -> None:
    """Mark the bins whose pairs must be inspected, and no others."""
    floor, cuts = strongest.state[1], strongest.cuts
    for own in range(len(histogram)):
        wanted = (own >= floor) | (cuts[own] >= 0)
        histogram[own] = histogram[own] | WATCHED if wanted else histogram[own] & ~WATCHED


@compiled
def _raise_floor(histogram: np.ndarray, strongest: Strongest) -> None:
    floor, above = len(histogram), 0
    while floor > 1 and above + (histogram[floor - 1] & ~WATCHED) <= strongest.keep:
        floor -= 1
        above += histogram[floor] & ~WATCHED
    held = 0
    for k in range(strongest.state[0]):
        if find_bin(strongest.strengths[k]) >= floor:
            strongest.places[held], strongest.strengths[held] = (
                strongest.places[k],
                strongest.strengths[k],
            )
            held += 1
    strongest.state[0], strongest.state[1] = held, floor
    watch(histogram, strongest)
