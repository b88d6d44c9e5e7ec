"""A file counts as unchanged by its stamp only once no later change can leave the same one."""

import os
import sys
import time

import pytest
from support import marked

from flake8_e2e_coverage._source import contents


@pytest.fixture
def read(monkeypatch):
    """The names of the files whose content is read."""
    names, read_content = [], contents.read_content
    monkeypatch.setattr(
        contents, "read_content", lambda path: names.append(os.path.basename(path)) or read_content(path)
    )
    return names


def test_a_settled_file_is_not_read_until_it_changes(project, settling_quickly, read):
    path = project.write("test_a.py", marked(arch="moe"))
    for is_touched in False, True:
        if is_touched:
            path.touch()
        time.sleep(settling_quickly)
        assert project.cli("check").codes == [] and "test_a.py" in read
        read.clear()
        assert project.cli("check").codes == [] and "test_a.py" not in read
    before = path.stat()
    project.write("test_a.py", marked(arch="meo"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(settling_quickly)
    assert project.cli("check").codes == ["COV003"]


def test_a_new_file_has_no_stamp_nor_has_any_on_windows(scratch, monkeypatch):
    path = str(scratch.write("test_a.py", ""))
    monkeypatch.setattr(contents, "_SETTLING_NANOSECONDS", 10**12)
    assert not contents.stamp_of(path)
    monkeypatch.setattr(contents, "_SETTLING_NANOSECONDS", -(10**9))
    assert contents.stamp_of(path)
    monkeypatch.setattr(sys, "platform", "win32")
    assert not contents.stamp_of(path)
