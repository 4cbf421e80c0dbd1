# @package _global_
# 500 SentencePiece pieces. The model spells the words that the lexicon lacks.
lang:
  tokens: ${data:lang_bpe_500/tokens.txt}
  lexicon: ${data_if_present:lang_bpe_500/lexicon.txt,lang_bpe_500/L_disambig.pt,lang_bpe_500/L.pt}
  tokenizer: ${data_if_present:lang_bpe_500/bpe.model}
lm:
  words: ${data_if_present:lang_bpe_500/words.txt}
