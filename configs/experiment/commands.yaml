# @package _global_
# A few commands as the whole language. The sample's other sentences are rejected.
defaults:
  - /lang: char
  - /slots: en
  - /eval: char
  - _self_

lm:
  grammar: ${data:lm/commands.gram}
