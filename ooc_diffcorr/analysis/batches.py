"""Cutting subjects x permutations into batches, each of which is one task and one cache entry.

A subject is what gets a p-value: a gene, or a set of genes. The cuts depend on the number of
subjects alone, so runs with other error levels, lengths or workers meet the same batches. Later
batches are longer and wider, because fewer subjects are left in them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ooc_diffcorr.engine.cache import Arrays, Cache, content_key
from ooc_diffcorr.engine.runner import Counted
from ooc_diffcorr.stats.permutations import Permutations

_FIRST_LENGTH, _FIRST_WIDTH = 32, 1024
_LONGEST = 512  # permutations in a batch, or more if there are few subjects
_MOST_LABELS = 2**24  # labellings x samples that are drawn at once


class PermutedJob(Protocol):
    """A test that sets each subject's observed statistics against permuted ones."""

    @property
    def cache(self) -> Cache: ...

    @property
    def permutations(self) -> Permutations: ...

    @property
    def shape(self) -> tuple[int, int]:
        """The number of subjects, and of statistics that each has."""

    @property
    def permuted_entries(self) -> tuple[str, str]:
        """The kind of the batches' cache entries, and a key of all that they depend on."""

    def reaches(self, subjects: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Labelling x subject x statistic: whether it is at least the observed one."""


@dataclass(frozen=True)
class Batch:
    start: int  # permutations
    stop: int
    first_subject: int
    subjects: np.ndarray  # those in it that are wanted

    @property
    def length(self) -> int:
        return self.stop - self.start


def runs(n_permutations: int, n_subjects: int) -> Iterator[tuple[int, int]]:
    """Runs of permutations, each at most half as long as all before it."""
    longest, start, length = _longest(n_subjects), 0, _FIRST_LENGTH
    while start < n_permutations:
        if 4 * length <= start and 2 * length <= longest:
            length *= 2
        yield start, min(start + length, n_permutations)
        start += length


def _longest(n_subjects: int) -> int:
    return max(_LONGEST, 2**21 // n_subjects)


def labels_memory(n_samples: int, n_subjects: int) -> int:
    """The bytes that a task needs for its labellings."""
    # A test makes a few copies of them, and drawing one sorts random numbers.
    return 4 * min(_MOST_LABELS, _longest(n_subjects) * n_samples) + 40 * n_samples


def batches(start: int, stop: int, active: np.ndarray) -> list[Batch]:
    """One run's batches. Their width doubles whenever the permutations so far have doubled."""
    doublings = max((start // _FIRST_LENGTH).bit_length() - 1, 0)
    width = _FIRST_WIDTH * 2**doublings
    groups = np.split(active, np.flatnonzero(np.diff(active // width)) + 1)
    return [Batch(start, stop, int(own[0]) // width * width, own) for own in groups if len(own)]


def permute(job: PermutedJob, batch: Batch) -> Counted:
    """Which permutations reach the observed value, as subject x statistic x packed bits.

    The entry keeps every subject ever asked of the batch, and how far each has got.
    """
    place, length = _entry_of(job, batch), batch.length
    subjects, done, reached = _widened(job, job.cache.load(*place), batch)
    wanted = np.searchsorted(subjects, batch.subjects)
    behind = np.unique(done[wanted][done[wanted] < length])
    step = max(_MOST_LABELS // len(job.permutations.units), 1)
    for start in behind.tolist():
        chosen = wanted[done[wanted] == start]
        for first in range(start, length, step):
            last = min(first + step, length)
            labels = job.permutations.draw(batch.start + first, batch.start + last)
            found = job.reaches(subjects[chosen], labels)
            reached[chosen, :, first:last] = found.transpose(1, 2, 0)
        done[chosen] = length
    if fresh := len(behind) > 0:
        entry = {"subjects": subjects, "done": done, "reached": np.packbits(reached, axis=2)}
        job.cache.save(*place, entry)
    return Counted([np.packbits(reached[wanted, :, :length], axis=2)], fresh, not fresh)


def recall(job: PermutedJob, batch: Batch) -> np.ndarray | None:
    """What `permute` would return, if the cache holds all of it."""
    entry = job.cache.load(*_entry_of(job, batch))
    if entry is None:
        return None
    finished = entry["subjects"][entry["done"] >= batch.length]
    return permute(job, batch).value[0] if np.isin(batch.subjects, finished).all() else None


def _entry_of(job: PermutedJob, batch: Batch) -> tuple[str, str]:
    kind, key = job.permuted_entries
    return kind, content_key(key, batch.start, batch.first_subject)


def _widened(job: PermutedJob, entry: Arrays | None, batch: Batch) -> tuple[np.ndarray, ...]:
    """An entry's subjects, progress and bits, with room for what the batch now asks."""
    subjects = batch.subjects if entry is None else np.union1d(batch.subjects, entry["subjects"])
    length = max(batch.length, 0 if entry is None else 8 * entry["reached"].shape[2])
    done = np.zeros(len(subjects), np.int64)
    reached = np.zeros((len(subjects), job.shape[1], length), bool)
    if entry is not None:
        known = np.searchsorted(subjects, entry["subjects"])
        done[known] = entry["done"]
        reached[known] = np.unpackbits(entry["reached"], axis=2, count=length)
    return subjects, done, reached
