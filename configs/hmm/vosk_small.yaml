# @package _global_
# A small Vosk model, for a new Gr.fst over the words that it has. data_dir is the model's folder.
hmm:
  lookahead: ${data:graph/HCLr.fst,HCLr.fst}
target: vosk
