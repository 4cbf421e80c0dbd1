# @package _global_
# Dates, times, money, years and addresses in the sample's tagged LM.
defaults:
  - /lang: bpe500
  - /lm: 3gram_slots
  - /slots: [en, en_address]
  - _self_

slots:
  STREET: "shipped:en/sample_streets.txt"
  CITY: "shipped:en/sample_cities.txt"
