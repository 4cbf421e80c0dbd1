"""Vosk models with a random network, and what PyPI's vosk hears with them."""

import json
import shutil
import subprocess
import sys
import wave
from importlib.util import find_spec

import numpy as np

from graphpipe.formats.kaldi.tree import read_tree

from .hybrid import RECIPE, run_kaldi_recipe
from .outside import kaldi, missing

RATE = 16000
# Wide enough that no search errs, so that equal graphs give equal words.
_MODEL_CONF = """--beam=100 --max-active=100000 --lattice-beam=1
    --frame-subsampling-factor=3 --acoustic-scale=1.0 --endpoint.silence-phones=1"""
_HEAR = """
import json, sys, wave, vosk
vosk.SetLogLevel(-1)
model, audio = vosk.Model(sys.argv[1]), wave.open(sys.argv[2])
while chunk := audio.readframes(audio.getframerate()):
    recognizer = vosk.KaldiRecognizer(model, audio.getframerate(), *sys.argv[3:])
    recognizer.SetWords(True)
    recognizer.SetMaxAlternatives(1)
    recognizer.AcceptWaveform(chunk)
    print(json.dumps(json.loads(recognizer.FinalResult())["alternatives"][0]))
"""
_LOOKAHEAD = """
export LD_LIBRARY_PATH=$(dirname "$(command -v fstconvert)")/../lib/fst
fstcompile L.txt | fstdeterminizestar | fstcomposecontext --context-size=2 --central-position=1 \
  --read-disambig-syms=disambig.int ilabels | fstarcsort > CL.fst
make-h-transducer --disambig-syms-out=disambig_tid.int ilabels "$TREE" "$MODEL" Ha.fst
fsttablecompose Ha.fst CL.fst | fstdeterminizestar |
  add-self-loops --disambig-syms=disambig_tid.int --self-loop-scale=1 "$MODEL" |
  fstarcsort --sort_type=olabel |
  fstconvert --fst_type=olabel_lookahead --save_relabel_opairs=pairs > HCLr.fst
arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt "$ARPA" G.fst
awk 'NR == FNR {to[$1] = $2; next} {print $1, $2 in to ? to[$2] : $2}' pairs words.txt > renumbered.txt
"""
# The ways in which a Gr.fst comes to know its words.
OLD_GRAMMARS = {
    "ngram": """
        grep -v "s> [0-9]*$" renumbered.txt | sed "1i<eps> 0" > known.txt
        echo w0 > text; farcompilestrings --symbols=known.txt --keep_symbols text text.far
        ngramcount text.far | ngrammake | fstconvert --fst_type=ngram - Gr.fst; rm words.txt""",
    "both_sides": """
        fstrelabel --relabel_ipairs=pairs --relabel_opairs=pairs G.fst | fstarcsort > Gr.fst
        mv renumbered.txt words.txt""",
    "inputs_only": """
        fstrelabel --relabel_ipairs=pairs G.fst | fstarcsort | fstconvert --fst_type=const - Gr.fst""",
}


def write_vosk_model(settings, folder):
    """From a left-biphone chain model's settings. Its graph folder has only the phones."""
    for name in ("am", "conf", "graph"):
        (folder / name).mkdir(parents=True)
    shutil.copy(settings["hmm.tree"], folder / "am/tree")
    shutil.copy(settings["lang.tokens"], folder / "graph/phones.txt")
    (folder / "conf/mfcc.conf").write_text("--use-energy=false\n--dither=0\n")
    (folder / "conf/model.conf").write_text("\n".join([*_MODEL_CONF.split(), ""]))
    size = f"input-dim=13 output-dim={read_tree(folder / 'am/tree').num_pdfs}"
    network = f"""input-node name=input dim=13
        component name=a type=AffineComponent {size} param-stddev=0.03 bias-stddev=0
        component-node name=a component=a input=input
        output-node name=output input=a objective=linear"""
    kaldi(f"echo '{network}' | nnet3-init - - | nnet3-am-init {settings['hmm.model']} - am/final.mdl", folder)
    return folder


def add_lookahead_graph(settings, model, old_grammar="ngram"):
    """Make it a small model, which has HCLr.fst and Gr.fst and no tree."""
    run_kaldi_recipe(settings, model / "graph", 1.0, _LOOKAHEAD + OLD_GRAMMARS[old_grammar])
    (model / "am/tree").unlink()
    return model


def add_kaldis_graph(settings, model, grammar):
    """`grammar` is a G in text, with #0 on its back-off arcs."""
    (model / "graph/G.txt").write_text(grammar)
    compile_g = "fstcompile --isymbols=words.txt --osymbols=words.txt G.txt | fstarcsort > G.fst"
    script = RECIPE["L"] + compile_g + RECIPE["LG"] + RECIPE["HCLG"]
    run_kaldi_recipe(settings, model / "graph", 1.0, script)
    return model


def with_graph(model, graph, folder):
    shutil.copytree(model, folder, ignore=shutil.ignore_patterns("graph"))
    shutil.copytree(graph, folder / "graph")
    return folder


def write_noise(path, seconds=20):
    """Tones that change twenty times a second, so that a random network says many things."""
    rng, times = np.random.default_rng(0), np.arange(RATE // 20) / RATE
    tones = [np.sin(2 * np.pi * rng.uniform(100, 7000, (3, 1)) * times).sum(0) for _ in range(20 * seconds)]
    with wave.open(str(path), "wb") as audio:
        audio.setparams((1, 2, RATE, 0, "NONE", ""))
        audio.writeframes((3000 * np.concatenate(tones)).astype("<i2").tobytes())
    return path


def require_vosk():
    """It is not imported: that hangs in a process that has loaded kaldifst."""
    if not find_spec("vosk"):
        missing("needs the Python package vosk")


def hear(model, audio, phrases=None):
    """The best result for each second."""
    require_vosk()
    command = [sys.executable, "-c", _HEAR, model, audio, *([json.dumps(phrases)] if phrases else [])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def texts(results):
    return [result["text"].strip() for result in results]
