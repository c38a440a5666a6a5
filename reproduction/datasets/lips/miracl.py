"""MIRACL-VC1 (Rekik, Ben-Hamadou and Mahdi 2014): the phrases, as folders of colour frames."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import lbptop
from reproduction.datasets.lips.layout import GET_IT, Layout, Recording, Scan, face_or_crop

PHRASES = (
    "Stop navigation",
    "Excuse me",
    "I am sorry",
    "Thank you",
    "Good bye",
    "I love this game",
    "Nice to meet you",
    "You are welcome",
    "How are you",
    "Have a good time",
)
FRAME = re.compile(r"([fm]\d+)/(phrases|words)/(\d+)/(\d+)/(color|depth)_\d+\.\w+", re.IGNORECASE)


def scan(files: Sequence[Path], top: Path) -> Scan:
    found = Scan()
    # A folder may hold its frames in two formats, which are two recordings of one utterance.
    speakers: dict[Path, dict[tuple[Path, str], list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in files:
        suffix = path.suffix.lower()
        if suffix in lbptop.IMAGE_SUFFIXES and (name := FRAME.fullmatch("/".join(path.parts[-5:]))):
            if name[2].lower() == "words":
                found.passed_over[path] = "words, not phrases"
            elif name[5].lower() == "depth":
                found.passed_over[path] = "depth images"
            elif 1 <= int(name[3]) <= len(PHRASES):
                speakers[path.parents[3]][path.parent, suffix].append(path)
    for home, clips in speakers.items():
        speaker, mouth = home.name.upper(), face_or_crop((frames[0] for frames in clips.values()), (480, 640))
        for (folder, _), frames in clips.items():
            phrase, repeat = PHRASES[int(folder.parent.name) - 1], str(int(folder.name))
            found.recordings.append(Recording(speaker, phrase, repeat, folder, mouth, tuple(frames)))
    return found


LAYOUT = Layout(
    title="MIRACL-VC1 phrases",
    scan=scan,
    example="F01/phrases/01/01/color_001.jpg",
    advice=GET_IT.format("https://sites.google.com/site/achrafbenhamadou/-datasets/miracl-vc1"),
    classes=PHRASES,
    archive=r"miracl[ _-]?vc",
    published=(15, 10, 1500),
)
