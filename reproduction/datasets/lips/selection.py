"""Choosing one recording of each utterance, where a corpus holds copies or both faces and crops."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reproduction.datasets.lips.corpus import MOUTHS
from reproduction.datasets.lips.layout import Recording


def select(recordings: Sequence[Recording], preferred: str) -> tuple[list[Recording], dict[Path, str]]:
    """The recordings to use, and the reason for leaving out each other file.

    The form, faces or crops, that holds more utterances is used for every speaker who has it. The two are
    never mixed within a speaker, since nothing proves that they number the repeats alike.
    """

    def coverage(mouth: str) -> tuple[int, bool]:
        return len({_utterance(one) for one in recordings if one.mouth == mouth}), mouth == preferred

    main = max(MOUTHS, key=coverage)
    recordings = [replace(one, mouth=one.mouth or main) for one in recordings]
    covered = {one.speaker for one in recordings if one.mouth == main}
    copies = defaultdict(list)
    left_out: dict[Path, str] = {}
    for one in recordings:
        if one.mouth == main or one.speaker not in covered:
            copies[_utterance(one)].append(one)
        else:
            left_out |= dict.fromkeys(one.files, f"the speaker's {MOUTHS[main]} are used instead")
    chosen = []
    for same in copies.values():
        best, *others = sorted(same, key=lambda one: (-len(one.files), len(one.path.parts)))
        chosen.append(best)
        left_out |= {path: "another copy of the utterance is used" for one in others for path in one.files}
    return chosen, left_out


def _utterance(recording: Recording) -> tuple[str, str, str]:
    return recording.speaker, recording.label, recording.repeat
