"""Pickled estimators name this module."""

from reproduction.models.network import Network as Network
