from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


@pytest.mark.parametrize("package", ["flows_cms", "project"])
def test_no_module_imports_itself_through_others(package):
    """Imports inside functions and under ``TYPE_CHECKING`` count too."""
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(imports) > 1
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(f"Import cycle: {' -> '.join(reversed(error.args[1]))}")
