"""An n-gram forgets what lies far back, so alone it often gives a word two primary stresses, or none."""

import re
from collections.abc import Sequence

import numpy as np

from graphpipe.types.arrays import Flags, Ints, offsets_of
from graphpipe.types.fst import Fst

# As in ARPAbet, IPA and X-SAMPA.
_PRIMARY_STRESS = re.compile('[A-Za-z]+1|.*[ˈ"].*')
# The share of a lexicon's entries that must have exactly one. Tones, which are also digits, stay far below.
_USUAL_SHARE = 0.9


def count_stresses(phone_names: Sequence[str], offsets: Ints, labels: Ints) -> Ints:
    """For each row of phones."""
    is_stressed: Flags = np.array([bool(_PRIMARY_STRESS.fullmatch(name)) for name in phone_names])
    return np.diff(offsets_of(is_stressed[labels - 1])[offsets])


def with_one_stress(G: Fst, by_label: Ints, by_entry: Ints) -> Fst:
    """Two copies of G, before and after the stress. To miss it or repeat it is as rare as in the lexicon."""
    none, one, several = np.bincount(by_entry.clip(max=2), minlength=3)
    if one < _USUAL_SHARE * len(by_entry):
        return G
    missing_cost, extra_cost = np.log((one + 1) / np.array([none + 1, several + 1], np.float32))
    stresses, before, after = by_label[G.arcs["ilabel"]], G.arcs.copy(), G.arcs.copy()
    before["target"][stresses > 0] += G.num_states
    before["cost"] += extra_cost * (stresses - 1).clip(0)
    after["target"] += G.num_states
    after["cost"] += extra_cost * stresses
    offsets = np.concatenate([G.offsets, G.offsets[1:] + G.num_arcs])
    finals = np.concatenate([G.finals + missing_cost, G.finals], dtype=np.float32)
    return Fst(offsets, np.concatenate([before, after]).view(G.arcs.dtype), finals)
