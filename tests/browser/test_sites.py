"""The pages in sites that are set up unlike the project's own."""

from pathlib import Path

import flows_cms


def test_every_template_loads_its_files_through_the_tags():
    templates = list(Path(flows_cms.__file__).parent.rglob("*.html"))
    by_hand = [t.name for t in templates if "<script" in t.read_text() or "<link" in t.read_text()]
    assert templates
    assert by_hand == []
