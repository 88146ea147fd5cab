"""docs/filters.md says what the program does."""

import re

from filter_reference import PAGE, page


def test_the_reference_is_current(framefuse):
    assert PAGE.read_text() == page(framefuse("filters").stdout), "run tests/pictures/filter_reference.py"


def test_each_picture_is_there_and_used():
    shown = set(re.findall(r"\(images/(filter-.+)\)", PAGE.read_text()))
    assert shown == {path.name for path in (PAGE.parent / "images").glob("filter-*")}, "run tests/pictures/filters.py"
