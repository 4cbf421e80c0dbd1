# @package _global_
# The folder of PaddleSpeech's custom ASR recipe, named by data_dir: shifted tokens, an LM and five slots.
target: paddlespeech
lang:
  tokens: ${data:tokens.txt,lang/tokens.txt}
  lexicon: ${data_if_present:lexicon.txt,lang/lexicon.txt}
lm:
  arpa: ${data:lm.arpa,lm/lm.arpa}
slots:
  ADDRESS:
    file: ${data:address_slot.fst,lang_test/address_slot.fst}
    words: ${data:words.txt,lang/words.txt}
  DATE:
    file: ${data:date_slot.fst,lang_test/date_slot.fst}
    words: ${data:words.txt,lang/words.txt}
  MONEY:
    file: ${data:money_slot.fst,lang_test/money_slot.fst}
    words: ${data:words.txt,lang/words.txt}
  TIME:
    file: ${data:time_slot.fst,lang_test/time_slot.fst}
    words: ${data:words.txt,lang/words.txt}
  YEAR:
    file: ${data:year_slot.fst,lang_test/year_slot.fst}
    words: ${data:words.txt,lang/words.txt}
