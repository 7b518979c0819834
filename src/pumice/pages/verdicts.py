"""Judging one vault's memories by its own files, so that its pages reveal no other vault."""

from collections.abc import Callable, Iterable, Sequence

from pumice.records.history import History, Knowledge, settle
from pumice.records.model import Copy, Revision
from pumice.records.verdict import Verdict, World, as_seen_here, judge, rivals_among


def judge_alone(
    refs: Iterable[str],
    world: World,
    files_of: Callable[[str], Sequence[Copy]],
    sharing_key: Callable[[Revision], Iterable[str]],
) -> list[Verdict]:
    """Judge these memories as a machine would that has seen only this vault.

    `files_of` gives a memory's files there, and `sharing_key` the memories there that may have
    a revision's key.
    """
    settled: dict[str, History] = {}

    def histories(wanted: Iterable[str]) -> list[History]:
        wanted = list(wanted)
        for ref in wanted:
            if ref not in settled and (files := files_of(ref)):
                first = files[0].record
                settled[ref] = settle(History(first.memory, first.project, (), Knowledge()), files)
        return [settled[ref] for ref in wanted if ref in settled]

    alone = world._replace(
        rivals=lambda revision: rivals_among(
            revision,
            [as_seen_here(h, world) for h in histories(sharing_key(revision))],
            world.today,
        )
    )
    return [verdict for history in histories(refs) if (verdict := judge(history, alone))]
