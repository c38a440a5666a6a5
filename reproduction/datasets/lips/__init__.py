"""Lip-reading corpora: from the files as delivered to one LBP-TOP descriptor a clip."""

from reproduction.datasets.lips.corpus import Clip, Corpus, CorpusNotFound
from reproduction.datasets.lips.descriptors import Descriptors, describe_corpus
from reproduction.datasets.lips.discovery import CORPORA, find_corpus
from reproduction.datasets.lips.ouluvs import PHRASES

__all__ = ["CORPORA", "PHRASES", "Clip", "Corpus", "CorpusNotFound", "Descriptors"]
__all__ += ["describe_corpus", "find_corpus"]
