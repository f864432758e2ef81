import importlib
import sys
from itertools import count
from textwrap import dedent

import pytest


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Imports source from a real file, as a bot's handlers are."""
    monkeypatch.syspath_prepend(tmp_path)
    numbers, names = count(), []

    def load(*sources):
        names.append(f"sample_bot_{next(numbers)}")
        (tmp_path / f"{names[-1]}.py").write_text("\n".join(map(dedent, sources)))
        importlib.invalidate_caches()
        return importlib.import_module(names[-1])

    yield load
    for name in names:
        sys.modules.pop(name, None)
