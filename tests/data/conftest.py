import pytest

from runner.data.load import load


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a file, and give its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Load text or bytes as a data set whose target is y."""

    def read(content, name="table.csv", **options):
        keywords = {key: options.pop(key) for key in ("test", "task_hint") if key in options}
        config = {"path": write(content, name), "target": "y", **options}
        return load(config, need_target=config["target"] is not None, **keywords)

    return read


@pytest.fixture
def column(read):
    """Load cells as the column x of a small table."""

    def column(*cells, separator=",", **options):
        rows = [("x", "z", "y"), *((cell, i * 7 % 5, i % 2) for i, cell in enumerate(cells))]
        return read("".join(separator.join(map(str, row)) + "\n" for row in rows), **options)

    return column
