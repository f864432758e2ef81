"""What YAML 1.1 makes of a scalar, by PyYAML's own rules."""

import yaml

from ..format.storable import MAX_DIGITS

_RESOLVER = yaml.resolver.Resolver()
_NUMBER_STARTS = "0123456789+-"
_CONSTRUCTOR = yaml.constructor.SafeConstructor()

MERGE_TAG = "tag:yaml.org,2002:merge"
VALUE_TAG = "tag:yaml.org,2002:value"


def plain_tag(written: str) -> str | None:
    """The tag that an unquoted scalar takes, or None if it is text."""
    # PyYAML's pattern for base 60 takes a hundred bytes of memory for each colon it matches.
    if written[:1] in _NUMBER_STARTS and written.count(":") > MAX_DIGITS:
        return None if written.strip("0123456789:_+-.") else "tag:yaml.org,2002:int"
    tag: str = _RESOLVER.resolve(yaml.ScalarNode, written, (True, False))
    return None if tag == _RESOLVER.DEFAULT_SCALAR_TAG else tag


def construct(tag: str, written: str) -> object:
    """The scalar's value. Raises ``ValueError`` if it has none, as with the date 2025-13-45."""
    try:
        return _CONSTRUCTOR.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, written))
    except (yaml.YAMLError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError(written) from error
