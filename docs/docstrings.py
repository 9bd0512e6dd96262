"""Makes Markdown of the source's own conventions, for docs/api.md."""

import re
from typing import Any

import griffe

EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
FIELD_COMMENT = re.compile(r"  # (?!noqa|type:)(.+)$")


class Conventions(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Fence each example, which Markdown would take for a quotation."""
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        """The comment after a field describes it."""
        if not attr.docstring and (comment := FIELD_COMMENT.search(attr.source)):
            attr.docstring = griffe.Docstring(comment[1], parent=attr)
