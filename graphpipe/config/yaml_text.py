"""Reads YAML so that names stay names. By YAML 1.1's rules, NO would be false, 010 eight and 1:30 ninety."""

import re
from typing import Any

import yaml
from yaml.constructor import ConstructorError

from .resolvers import with_full_names

# Any other spelling stays text, which a key that takes a number or a boolean still reads as one.
_SPELLINGS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|false|False",
    "int": r"0|-?[1-9][0-9]*",
    "float": r"-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9]|(\.[0-9]+)?e[-+][0-9]+)",
    "merge": r"<<",
}


class YamlLoader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"({text})\Z")) for tag, text in _SPELLINGS.items()]
    }

    def construct_scalar(self, node: Any) -> str:
        return with_full_names(super().construct_scalar(node))

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise ConstructorError(problem=f"duplicate key {key.value}", problem_mark=key.start_mark)
            seen.add(str(key.value))
        self.flatten_mapping(node)
        return {self.construct_scalar(key): self.construct_object(value, True) for key, value in node.value}
