defaults:
- graphpipe
- _self_
data_dir: null
export:
  aux_labels: true
  fst_type: vector
  k2_graphs:
  - LG
  - HLG
lang:
  allow_loss: false
  auto_spell: null
  blank: null
  boundary: null
  lexicon: /data/lexicon.txt
  separators: null
  silence: null
  silence_probability: 0.5
  tokenizer: null
  tokens: /data/tokens.txt
lm:
  arpa: /data/lm.arpa
  fst: null
  scale: 0.5
  text: null
  word_bonus: 0.0
  words: null
mark_slots: false
optimize: direct
report: false
target: kaldi
topology: null
