"""Decodes with pyctcdecode at several weights, and prints JSON. It runs in an environment of its own.

Usage: pyctcdecode_peer.py VOCAB_JSON ARPA EMISSIONS_NPZ BEAM_WIDTH ALPHA,BETA,UNK_OFFSET...
"""

import json
import sys
import time
from pathlib import Path


def main(vocabulary: str, arpa: str, emissions: str, beam_width: str, *weights: str) -> None:
    import numpy as np
    from pyctcdecode import build_ctcdecoder

    columns = json.loads(Path(vocabulary).read_text(encoding="utf-8"))
    # The benchmark's LM is in lower case.
    decoder = build_ctcdecoder([token.lower() for token in sorted(columns, key=columns.get)], arpa)
    with np.load(emissions) as archive:
        scores = {name: archive[name].astype(np.float32) for name in archive}
    runs = []
    for alpha, beta, offset in (map(float, each.split(",")) for each in weights):
        decoder.reset_params(alpha=alpha, beta=beta, unk_score_offset=offset)
        start = time.process_time()
        heard = {name: decoder.decode(each, beam_width=int(beam_width)) for name, each in scores.items()}
        runs.append({"search_seconds": time.process_time() - start, "heard": heard})
    print(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
