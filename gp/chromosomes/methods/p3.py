"""The parameter-less population pyramid (Goldman and Punch 2014), with several climbers at once.

A climber starts at random and changes single genes until none helps. It then joins the lowest
level, and takes groups of genes from the members of each level in turn (gene-pool optimal mixing).
Whenever a level has improved it, it joins the next.
"""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gp.chromosomes.bits import Bits
from gp.chromosomes.categorical import Choices, Text
from gp.chromosomes.methods.linkage import linkage_tree
from gp.chromosomes.numbers import Bounded, Integers
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.methods import Memory, Method, Proposal, Situation, standings
from gp.engine.population import Population
from gp.engine.utils.bitsets import to_words
from gp.engine.utils.streams import Stream, below, new_stream, restart
from primitives.compiler.jit import inner, kernel

MOST_ALLELES = 256

_LEAST_CLIMBERS = 8
_MEMBERS_PER_CLIMBER = 8  # a larger pyramid can take more at once, at little loss
_GROWTH = 1.1  # of a level, before its tree is built again
_UNSCORED, _CLIMBING = -2, -1
_LEVEL, _STEP, _GAINED_AT = range(3)


class _Pyramid(NamedTuple):
    members: Genes
    """Their alleles, level by level."""
    ends: Indices
    """Where each level starts in `members`, and where the last ends."""
    loci: Indices
    groups: Indices
    """With `loci`, each level's linkage tree."""
    built_at: Indices
    """Each level's size when its tree was built."""


class _Climbers(NamedTuple):
    alleles: Genes
    standings: Floats
    progress: Indices
    """Each one's level, its next step there, and its last step that gained, or 0."""
    loci: Indices
    """The order in which each changes single genes."""


@dataclass(frozen=True)
class p3(Method):
    """Learns which genes belong together, wherever they lie, and mixes individuals by those groups.

    This is the parameter-less population pyramid, a form of GOMEA. It grows as it needs to.
    """

    genomes = (Bits, Text, Choices, Integers)

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if (most := allele_counts(genome).max()) > MOST_ALLELES:
            raise ValueError(f"{self!r} takes genes of up to {MOST_ALLELES} values, not {most}")

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genome, counts = run.problem.genome, allele_counts(run.problem.genome)
        pyramid, old = memory or _empty(len(counts))
        pyramid, climbers = _Pyramid(*pyramid), _Climbers._make(map(np.ndarray.copy, old))
        if run.starts_generation and memory:  # the best may be a migrant, or another method's
            pyramid = _joined(pyramid, 0, _alleles(run.best.genes, genome)[0], run)
        wanted = _LEAST_CLIMBERS + len(pyramid.members) // _MEMBERS_PER_CLIMBER
        while len(climbers.alleles) < min(wanted, run.size):
            climbers = _Climbers._make(np.insert(each, 0, 0, axis=0) for each in climbers)
            _start(climbers, 0, pyramid, run)
        trials, key = np.empty_like(climbers.alleles), run.context.key()
        row = _fill_trials(climbers, pyramid, counts, key, 0, trials)
        while row < len(trials):
            pyramid = _promote(climbers, row, pyramid, run)
            row = _fill_trials(climbers, pyramid, counts, key, row, trials)

        def learn(children: Population) -> Memory:
            alleles = _alleles(children.genes, genome) if run.problem.repair else trials
            later = _Climbers._make(map(np.ndarray.copy, climbers))
            _keep_no_worse(later, alleles, standings(children))
            return pyramid, later

        return run.trials(_genes(trials, genome), learn)


def allele_counts(genome: Genome) -> Indices:
    if isinstance(genome, Bits):
        return np.full(genome.length, 2)
    return cast(Bounded, genome).high - cast(Bounded, genome).low + 1


def _alleles(genes: Genes, genome: Genome) -> Genes:
    if isinstance(genome, Bits):
        return genome.as_bytes(genes)
    return (genes - cast(Bounded, genome).low).astype(np.uint8)


def _genes(alleles: Genes, genome: Genome) -> Genes:
    return to_words(alleles) if isinstance(genome, Bits) else alleles + cast(Bounded, genome).low


def _empty(n: int) -> tuple[_Pyramid, _Climbers]:
    alleles, loci = np.empty((0, n), np.uint8), np.empty((0, n), np.int64)
    groups, built_at = np.empty((0, 2 * n - 1, 2), np.int64), np.arange(0)
    pyramid = _Pyramid(alleles, np.arange(1), loci, groups, built_at)
    return pyramid, _Climbers(alleles, np.empty((0, 2)), np.empty((0, 3), np.int64), loci)


def _start(climbers: _Climbers, row: int, pyramid: _Pyramid, run: Situation) -> None:
    genome = run.problem.genome
    climbers.alleles[row] = _alleles(genome.create(1, run.context), genome)
    climbers.standings[row], climbers.progress[row] = np.inf, (_UNSCORED, 0, 0)
    climbers.loci[row] = run.context.rng.permutation(climbers.loci.shape[1])


def _promote(climbers: _Climbers, row: int, pyramid: _Pyramid, run: Situation) -> _Pyramid:
    """Move a climber that has finished a level to the next, or start it again at the top."""
    level, _, gained = climbers.progress[row].tolist()
    if gained or level == _CLIMBING:
        pyramid = _joined(pyramid, level + 1, climbers.alleles[row], run)
    if level + 1 < len(pyramid.loci):
        climbers.progress[row] = level + 1, 0, 0
    else:
        _start(climbers, row, pyramid, run)
    return pyramid


def _joined(pyramid: _Pyramid, level: int, alleles: Genes, run: Situation) -> _Pyramid:
    """The pyramid with one more member, unless it has that one on any level."""
    members, ends, *trees = pyramid
    if (members.view(f"V{len(alleles)}") == alleles.view(f"V{len(alleles)}")).any():
        return pyramid
    if level == len(pyramid.loci):
        ends, trees = np.append(ends, ends[-1]), [np.insert(t, level, 0, axis=0) for t in trees]
    end = ends[level + 1]
    members = np.concatenate((members[:end], alleles[None], members[end:]))
    ends = ends + (np.arange(len(ends)) > level)
    loci, groups, built_at = trees
    if (size := end + 1 - ends[level]) > _GROWTH * built_at[level]:
        loci, groups, built_at = loci.copy(), groups.copy(), built_at.copy()
        loci[level], groups[level] = linkage_tree(members[ends[level] : end + 1], run.context.rng)
        built_at[level] = size
    return _Pyramid(members, ends, loci, groups, built_at)


@inner
def _climb(trial: Genes, progress: Indices, loci: Indices, counts: Indices, most: int) -> bool:
    """Give the next locus its next allele. False once all have been tried since the last gain."""
    while progress[_STEP] - progress[_GAINED_AT] < len(loci) * most:
        lap, place = divmod(progress[_STEP], len(loci))
        locus, allele = loci[place], (lap + place) % most
        progress[_STEP] += 1
        if allele < counts[locus] and allele != trial[locus]:
            trial[locus] = allele
            return True
    return False


@inner
def _mix(trial: Genes, progress: Indices, pyramid: _Pyramid, stream: Stream) -> bool:
    """Copy the next group from a member that differs in it. False after the last group."""
    level = progress[_LEVEL]
    first, size = pyramid.ends[level], pyramid.ends[level + 1] - pyramid.ends[level]
    while progress[_STEP] < pyramid.groups.shape[1]:
        group, offset = pyramid.groups[level, progress[_STEP]], below(stream, size)
        progress[_STEP] += 1
        for attempt in range(size if group[0] < group[1] else 0):
            donor, differs = first + (offset + attempt) % size, False
            for place in range(group[0], group[1]):
                locus = pyramid.loci[level, place]
                differs |= trial[locus] != pyramid.members[donor, locus]
                trial[locus] = pyramid.members[donor, locus]
            if differs:
                return True
    return False


@kernel
def _fill_trials(
    climbers: _Climbers, pyramid: _Pyramid, counts: Indices, key: int, first: int, trials: Genes
) -> int:
    """Write each climber's next trial, from `first` on. Stop at one that has finished its level."""
    stream, most = new_stream(), 1
    for count in counts:
        most = max(most, count)
    for row in range(first, len(trials)):
        restart(stream, key, row)
        trial, progress = trials[row], climbers.progress[row]
        for locus in range(len(trial)):
            trial[locus] = climbers.alleles[row, locus]
        if progress[_LEVEL] == _CLIMBING:
            if not _climb(trial, progress, climbers.loci[row], counts, most):
                return row
        elif progress[_LEVEL] >= 0 and not _mix(trial, progress, pyramid, stream):
            return row
    return len(trials)


@kernel
def _keep_no_worse(climbers: _Climbers, trials: Genes, scored: Floats) -> None:
    for row in range(len(trials)):
        own, progress = climbers.standings[row], climbers.progress[row]
        part = 0 if scored[row, 0] != own[0] else 1
        if scored[row, part] < own[part]:
            progress[_GAINED_AT] = progress[_STEP]
        if scored[row, part] <= own[part]:
            own[0], own[1] = scored[row, 0], scored[row, 1]
            for locus in range(trials.shape[1]):
                climbers.alleles[row, locus] = trials[row, locus]
        progress[_LEVEL] = max(progress[_LEVEL], _CLIMBING)
