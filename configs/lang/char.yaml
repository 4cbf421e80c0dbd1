# @package _global_
# Characters. Words that the lexicon lacks are spelled letter by letter.
lang:
  tokens: ${data:lang_char/tokens.txt}
  lexicon: ${data_if_present:lang_char/lexicon.txt,lang_char/L_disambig.pt,lang_char/L.pt}
lm:
  words: ${data_if_present:lang_char/words.txt}
