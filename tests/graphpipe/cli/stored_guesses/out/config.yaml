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
hotwords:
  boost: 3.0
  file: /data/hotwords.txt
  weights: null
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
  cutoffs:
  - 0
  max_ngrams: null
  max_words: null
  mix:
  - arpa: null
    text: /data/more.txt
    weight: null
  - arpa: null
    text: /data/calls.txt
    weight: null
  mix_dev: /data/dev.txt
  order: null
  prune: 0.0
  text: /data/text.txt
  unit: null
  words: null
mark_slots: false
optimize: direct
report: false
target: kaldi
topology: null
