# @package _global_
# Slots on an LM that has no tags: a grammar with tags is mixed into it.
defaults:
  - /lang: char
  - /lm: 3gram
  - /slots: en
  - /eval: char
  - _self_

lm:
  mix:
    - grammar: ${data:lm/commands.gram}
      weight: 0.3
