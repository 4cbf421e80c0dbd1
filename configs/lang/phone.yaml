# @package _global_
# Phones, with a pronouncing lexicon. L comes first, because only it holds the optional silence.
lang:
  tokens: ${data:lang_phone/tokens.txt}
  lexicon: ${data:lang_phone/L_disambig.pt,lang_phone/L.pt,lang_phone/lexicon.txt}
lm:
  words: ${data_if_present:lang_phone/words.txt}
