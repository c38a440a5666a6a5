"""From a corpus's name and a folder to its clips, with one recording of each utterance."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import lbptop
from lbptop.tree import Tree, TreeError, natural, relative, walk
from reproduction.datasets.lips import archives, avletters, demo, folder, miracl, ouluvs, ouluvs2
from reproduction.datasets.lips.corpus import CACHE, MOUTHS, Clip, Corpus, CorpusNotFound, require_enough
from reproduction.datasets.lips.layout import Layout, Recording, Scan
from reproduction.errors import UserError

LAYOUTS = {
    "ouluvs": ouluvs.LAYOUT,
    "ouluvs2": ouluvs2.LAYOUT,
    "avletters": avletters.LAYOUT,
    "miracl": miracl.LAYOUT,
    "folder": folder.LAYOUT,
}
CORPORA = (*LAYOUTS, "demo")


def find_corpus(name: str, data_dir: Path | None, cache_dir: Path) -> Corpus:
    """The corpus ``name`` in or below ``data_dir``. Archives are unpacked under ``cache_dir``.

    Raises ``CorpusNotFound`` if it is not there. Nothing is downloaded.
    """
    if name not in CORPORA:
        raise UserError(f"Unknown corpus {name!r}. Choose from {', '.join(CORPORA)}.")
    if name == "demo":
        return demo.render()
    layout = LAYOUTS[name]
    if data_dir is None:
        raise CorpusNotFound(f"{layout.title}: no --data-dir was given. {layout.advice}")
    if not os.path.isdir(data_dir):  # noqa: PTH112  (Path.is_dir raises where a parent is closed)
        raise CorpusNotFound(f"{layout.title}: --data-dir {data_dir} is not a folder. {layout.advice}")
    try:
        return _search(name, layout, data_dir, cache_dir)
    except TreeError as error:
        raise UserError(str(error)) from None


def _search(name: str, layout: Layout, data_dir: Path, cache_dir: Path) -> Corpus:
    top, ours = data_dir.resolve(), cache_dir.resolve() / CACHE
    tree = delivered = walk(top, skip=ours)
    scan = layout.scan(tree.files, top)
    packed = [path for path in tree.files if path.name.lower().endswith(archives.SUFFIXES)]
    named = [path for path in packed if layout.archive and re.search(layout.archive, path.name.lower())]
    if named and not scan.recordings:
        unpacked = archives.unpack(named, ours, layout.member)
        tree = walk(unpacked)
        scan = layout.scan(tree.files, unpacked)
    if not scan.recordings:
        absent = f"{layout.title}: {data_dir} has no files like {layout.example}."
        hint = _unopened(delivered, [path for path in packed if path not in named], top)
        raise CorpusNotFound(f"{absent}{hint} {layout.advice}")
    corpus = _assemble(name, layout, scan, tree)
    require_enough(corpus.clips, str(data_dir))
    return corpus


def _assemble(name: str, layout: Layout, scan: Scan, tree: Tree) -> Corpus:
    chosen, copies = _select(scan.recordings, layout.preferred)
    labels = {one.label for one in chosen}
    classes = tuple(sorted(labels, key=layout.classes.index if layout.classes else natural))
    order = {label: index for index, label in enumerate(classes)}
    chosen.sort(key=lambda one: (natural(one.speaker), order[one.label], natural(one.repeat)))
    root = _common_folder(chosen)
    named = ((relative(one.path, root), one) for one in chosen)
    clips = tuple(Clip(name, r.speaker, r.label, r.frames or r.path, str(r.mouth)) for name, r in named)
    used = {path for one in chosen for path in one.files}
    suffixes = {*lbptop.VIDEO_SUFFIXES, *lbptop.IMAGE_SUFFIXES, avletters.SUFFIX}
    reasons = scan.passed_over | copies
    unread = (path for path in tree.files if path.suffix.lower() in suffixes and path not in used)
    others = tree.closed | {path: reasons.get(path, f"not named like {layout.example}") for path in unread}
    # What lies outside the corpus's folders belongs to something else.
    scope = _common_folder(scan.recordings)
    unused = {relative(path, scope): reason for path, reason in others.items() if path.is_relative_to(scope)}
    return Corpus(name, layout.title, clips, classes, root, unused, layout.published)


def _common_folder(recordings: Sequence[Recording]) -> Path:
    return Path(os.path.commonpath([one.path.parent for one in recordings]))


def _unopened(tree: Tree, packed: Sequence[Path], top: Path) -> str:
    """Where the corpus might still be: in an archive of another name, or a folder that was not searched."""
    places = [f"{relative(path, top)} (an archive; unpack it if it is the corpus)" for path in packed[:1]]
    places += [f"{relative(path, top)}: {reason}" for path, reason in list(tree.closed.items())[:1]]
    more = len(packed) + len(tree.closed) - len(places)
    return f" Not searched: {', '.join(places)}{f' and {more:,} more' if more else ''}." if places else ""


def _select(recordings: Sequence[Recording], preferred: str) -> tuple[list[Recording], dict[Path, str]]:
    """The recordings to use, and the reason for leaving out each other file.

    The form, faces or crops, that holds more utterances is used for every speaker who has it. The two are
    never mixed within a speaker, since nothing proves that they number the repeats alike.
    """

    def coverage(mouth: str) -> tuple[int, bool]:
        return len({one.utterance for one in recordings if one.mouth == mouth}), mouth == preferred

    main = max(MOUTHS, key=coverage)
    recordings = [replace(one, mouth=one.mouth or main) for one in recordings]
    covered = {one.speaker for one in recordings if one.mouth == main}
    copies = defaultdict(list)
    left_out: dict[Path, str] = {}
    for one in recordings:
        if one.mouth == main or one.speaker not in covered:
            copies[one.utterance].append(one)
        else:
            left_out |= dict.fromkeys(one.files, f"the speaker's {MOUTHS[main]} are used instead")
    chosen = []
    for same in copies.values():
        best, *others = sorted(same, key=lambda one: (-len(one.files), len(one.path.parts)))
        chosen.append(best)
        left_out |= {path: "another copy of the utterance is used" for one in others for path in one.files}
    return chosen, left_out
