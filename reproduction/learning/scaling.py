"""Pickled estimators name this module."""

from reproduction.models.scaling import Scaling as Scaling
