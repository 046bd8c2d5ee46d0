"""Preferences on which users differ: each user has a strength of their own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from ccp.dataset.schema import Schema
from ccp.engine.scorer import Scorer
from ccp.rules.statements import Rule


class Themes:
    """Each theme as a rule of its own with a strength of 1, numbered as `scorer.rules` are.

    A theme's mean strength counts in the score, like any other. What is left to learn is how far
    a user's strength is from that mean, which has the prior `variance`.
    """

    def __init__(self, rules: Sequence[Rule], schema: Schema) -> None:
        singly = [
            evolve(rule, preferences=[evolve(preference, strength=1)])
            for rule in rules
            for preference in rule.preferences
            if preference.deviation
        ]
        self.scorer = Scorer(singly, schema, use=schema.settings.use or "both")
        self.rules = self.scorer.rules
        self.variance = np.array([rule.preferences[0].deviation for rule in self.rules], float) ** 2

    def __len__(self) -> int:
        return len(self.rules)
