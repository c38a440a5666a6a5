"""OuluVS (Zhao, Barnard and Pietikäinen 2009): full-face videos, or mouth images."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import lbptop
from reproduction.datasets.lips.layout import Layout, Recording, Scan

PHRASES = (
    "Excuse me",
    "Goodbye",
    "Hello",
    "How are you",
    "Nice to meet you",
    "See you",
    "I am sorry",
    "Thank you",
    "Have a good time",
    "You are welcome",
)
STEMS = ("excuse", "goodby", "hello", "how", "nice", "seeyou", "sorry", "thank", "time", "welcome")
PHRASE_OF = dict(zip(STEMS, PHRASES, strict=True)) | {text.lower().replace(" ", ""): text for text in PHRASES}
PHRASE_OF["thanks"] = PHRASE_OF["thank"]
ON_REQUEST = "The University of Oulu hands {} out on request; pass its folder as --data-dir."

SPEAKER = re.compile(r"p(\d+)", re.IGNORECASE)
VIDEO = re.compile(r"([a-z]+)[ _-]?(\d+)", re.IGNORECASE)
IMAGE = re.compile(r"(p(\d+)_(\d+)_(\d+))_\d+(_roi_(?:colou?r|gr[ae]y))", re.IGNORECASE)


def scan(files: Sequence[Path], top: Path) -> Scan:
    found = Scan()
    for path in (path for path in files if path.suffix.lower() in lbptop.VIDEO_SUFFIXES):
        name = VIDEO.fullmatch(path.stem)
        speaker = SPEAKER.fullmatch(path.parent.name) or SPEAKER.fullmatch(path.parent.parent.name)
        if name and speaker and (phrase := PHRASE_OF.get(name[1].lower())):
            utterance = f"P{int(speaker[1]):03}", phrase, str(int(name[2]))
            found.recordings.append(Recording(*utterance, path, "detect"))
        elif name and speaker:
            found.passed_over[path] = "not one of the ten phrases"
    _add_images(found, [path for path in files if path.suffix.lower() in lbptop.IMAGE_SUFFIXES])
    return found


def _add_images(found: Scan, images: Sequence[Path]) -> None:
    """Colour and grey images are two recordings of one utterance, of which one is kept later."""
    clips = defaultdict(list)
    for path in images:
        if name := IMAGE.fullmatch(path.stem):
            speaker, repeat, phrase = map(int, name.group(2, 3, 4))
            if 1 <= phrase <= len(PHRASES):
                pattern = f"{name[1]}_*{name[5]}{path.suffix}"
                clips[speaker, phrase, repeat, path.parent, pattern.lower()].append((pattern, path))
            else:
                found.passed_over[path] = "not one of the ten phrases"
    for (speaker, phrase, repeat, folder, _), named in clips.items():
        patterns, frames = zip(*named, strict=True)
        utterance = f"P{speaker:03}", PHRASES[phrase - 1], str(repeat)
        found.recordings.append(Recording(*utterance, folder / patterns[0], "cropped", frames))


LAYOUT = Layout(
    title="OuluVS",
    scan=scan,
    example="P004/Hello1/Hello1.avi or P001_ROI/P001_01_01_001_ROI_color.bmp",
    advice=ON_REQUEST.format("OuluVS") + " To try the method without it, use --corpus demo.",
    classes=PHRASES,
    archive=r"oulu[ _-]?vs(?![ _-]?2(?!\d))",
    published=(20, 10, 817),
    preferred="detect",
)
