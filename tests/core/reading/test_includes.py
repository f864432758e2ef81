import zipfile

import pytest

from flows_cms.core import FlowConfig
from flows_cms.core.format.parts import NodeKey
from flows_cms.core.reading import read_file, read_upload

from .samples import EXTRA, START, encoded, refused, zipped

ROLE = START + "    role_message: !include "
FILES = {
    "flow.yaml": "initial_node: a\nnodes:\n  a: !include nodes/a.yaml\n",
    "nodes/a.yaml": "# About a.\ntask_messages: []\nrole_message: !include ../prompts/x.txt\n",
    "prompts/x.txt": "Be\nbrief.\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


def test_nested_includes_read_alike_from_disk_a_zip_and_a_browser(tmp_path):
    path = write(tmp_path, FILES)
    in_folder = {f"pizza/{name}": text for name, text in FILES.items()}
    from_zip = read_upload(zipped(in_folder | {"__MACOSX/pizza/._flow.yaml": "initial_node"}))
    loose = read_upload(encoded({name.split("/")[-1]: text for name, text in FILES.items()}))
    for reading in (read_file(path), from_zip, loose):
        assert reading.config == FlowConfig.from_file(path)
        assert reading.notes.nodes == {NodeKey(None, "a"): "About a."}
        assert reading.locate(("nodes", "a", "task_messages")).endswith("nodes/a.yaml, line 2")
        assert reading.remarks == ()
    assert from_zip.name == "pizza"
    assert read_upload(zipped(FILES)).name == "bundle"


def test_an_included_subflow_is_not_taken_for_the_flow():
    main = "initial_node: m\nnodes: {m: {flow: s}}\nflows:\n  s: !include parts/s.yaml # shared\n"
    assert read_upload(encoded({"s.yaml": START, "main.yaml": main})).name == "main"


@pytest.mark.parametrize(
    "text",
    [
        "Rules: be brief\n",
        "Press #1\n",
        "# Title\nText\n",
        "- a\n- b\n",
        "{{ a }} hi",
        "42",
        "*hi*",
    ],
)
def test_prose_that_yaml_would_spoil_is_taken_as_written(text):
    reading = read_upload(encoded({"a.yaml": ROLE + "p.md", "p.md": text}))
    assert reading.config.nodes["a"].role_message == text
    assert reading.remarks[0].startswith("a.yaml, line 5: 'p.md' was taken as written")


def test_a_text_file_that_holds_real_yaml_is_read_as_yaml():
    files = {"a.yaml": START + "    functions: !include f.txt", "f.txt": "- name: go"}
    assert read_upload(encoded(files)).config.nodes["a"].functions[0].name == "go"


def test_a_text_file_is_judged_anew_wherever_it_is_included():
    flow = EXTRA + "!include p.txt\n    role_message: !include p.txt"
    node = read_upload(encoded({"a.yaml": flow, "p.txt": "- x"})).config.nodes["a"]
    assert (node.pre_actions[0].extras["extra"], node.role_message) == (["x"], "- x")


@pytest.mark.parametrize("reference", ["../outside.txt", "link.txt", "{folder}/outside.txt"])
def test_an_include_leaves_the_folder_only_below_a_named_root(tmp_path, reference):
    flow = ROLE + reference.format(folder=tmp_path)
    path = write(tmp_path, {"bot/flow.yaml": flow, "outside.txt": "Shared."})
    (tmp_path / "bot/link.txt").symlink_to(tmp_path / "outside.txt")
    assert "--include-root" in refused(read_file, path)[0]
    assert read_file(path, root=tmp_path).config.nodes["a"].role_message == "Shared."


def test_an_upload_never_reads_the_disk(tmp_path):
    path = write(tmp_path, {"outside.txt": "Shared."})
    (message,) = refused(read_upload, encoded({"a.yaml": ROLE + str(path)}))
    assert "is not in the upload" in message


@pytest.mark.parametrize(
    ("upload", "words"),
    [
        (
            encoded({"a.yaml": ROLE + "b.yaml", "b.yaml": "!include a.yaml"}),
            "a.yaml -> b.yaml -> a",
        ),
        (encoded({"a.yaml": EXTRA + "[!include a/x.txt , !include b/x.txt ]", "x.txt": ""}), "zip"),
        (encoded({"a.yaml": START, "b.yaml": START}), "a.yaml, b.yaml"),
        ({}, "no flow here"),
        ({"a.zip": zipped(FILES)["bundle.zip"][:-30]}, "damaged"),
        (zipped(FILES, zipfile.ZIP_BZIP2), "compression"),
    ],
    ids=["cycle", "same-base-name", "two-flows", "nothing", "cut-off", "bzip2"],
)
def test_an_upload_that_cannot_be_made_sense_of_is_explained(upload, words):
    (message,) = refused(read_upload, upload)
    assert words in message


def test_includes_count_in_full_each_time():
    files = {f"{n}.yaml": f"- !include {n + 1}.yaml\n" * 9 for n in range(12)}
    files |= {"a.yaml": EXTRA + "!include 0.yaml", "12.yaml": "x" * 100}
    assert "10 MB" in refused(read_upload, zipped(files))[0]
