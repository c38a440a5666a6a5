"""The methods of lip reading. The tracks, the estimates and the tables' rows follow from these entries."""

from pkgutil import resolve_name

from reproduction.experiments.lips.protocol import Method, Retired

#: Each method's name, and where its :class:`Method` stands, in the order of the tables.
METHODS = {
    "segmented": "reproduction.experiments.lips.paper:SEGMENTED_SVM",
    "pooled": "reproduction.experiments.lips.paper:POOLED_SVM",
    "msda": "reproduction.experiments.lips.paper:PSO_MSDA",
    "zhao": "reproduction.experiments.lips.zhao:ZHAO",
    "patterns": "reproduction.experiments.lips.patterns:BOOSTING",
    "tsrvf": "reproduction.experiments.lips.trajectories:TSRVF",
    "unaligned": "reproduction.experiments.lips.trajectories:UNALIGNED",
    "reader": "reproduction.experiments.lips.convolutional:READER",
    "reader_networks": "reproduction.experiments.lips.convolutional:NETWORKS",
    "reader_linear": "reproduction.experiments.lips.convolutional:LINEAR",
}
#: Users may hold finished models of these.
RETIRED = {
    "chosen_svm": Retired("SVM, chosen descriptors", printed_row=1),
    "improved_msda": Retired("Improved mSDA, chosen descriptors", "chosen_svm", printed_row=4),
    "adapted_svm": Retired("SVM, speaker-adapted"),
    "adapted_msda": Retired("Improved mSDA, speaker-adapted", "adapted_svm"),
}


def methods() -> dict[str, Method]:
    return {name: resolve_name(place) for name, place in METHODS.items()}
