"""OuluVS2 (Anina, Zhou, Zhao and Pietikäinen 2015): the ten phrases in the frontal view."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import lbptop
from reproduction.datasets.lips.layout import Layout, Recording, Scan, face_or_crop
from reproduction.datasets.lips.ouluvs import ON_REQUEST, PHRASES

VIDEO = re.compile(r"s(\d+)_v(\d+)_u(\d+)", re.IGNORECASE)
#: What the makers call their crops, which are as large as some videos of faces.
CROPS = re.compile(r"cropped[ _-]?mouth", re.IGNORECASE)
FRONTAL = 1
REPEATS = 3
UTTERANCES = range(31, 61)


def scan(files: Sequence[Path], top: Path) -> Scan:
    found = Scan()
    folders: dict[Path, dict[Path, tuple[str, str, str]]] = defaultdict(dict)
    for path in files:
        if path.suffix.lower() in lbptop.VIDEO_SUFFIXES and (name := VIDEO.fullmatch(path.stem)):
            speaker, view, utterance = map(int, name.groups())
            if utterance not in UTTERANCES:
                found.passed_over[path] = "digits or sentences, not phrases"
            elif view != FRONTAL:
                found.passed_over[path] = "not the frontal view"
            else:
                phrase, repeat = divmod(UTTERANCES.index(utterance), REPEATS)
                folders[path.parent][path] = f"s{speaker}", PHRASES[phrase], str(repeat)
    for folder, videos in folders.items():
        named = CROPS.search("/".join(folder.parts[-3:]))
        mouth = "cropped" if named else face_or_crop(videos, (1080, 1920))
        found.recordings += [Recording(*utterance, path, mouth) for path, utterance in videos.items()]
    return found


LAYOUT = Layout(
    title="OuluVS2 phrases, frontal view",
    scan=scan,
    example="s1_v1_u31.mp4",
    advice=ON_REQUEST.format("OuluVS2"),
    classes=PHRASES,
    archive=r"oulu[ _-]?vs[ _-]?2(?!\d)|^cropped_mouth_mp4_phrase|^orig_s\d+",
    member=r"_v0*1_u0*(3[1-9]|[45]\d|60)\.",
)
