import pytest

from pool import Pool


@pytest.fixture
def shell(tmp_path):
    """A folder, a home and the commands, with no server or worker until the test starts them."""
    pool = Pool(tmp_path)
    yield pool
    pool.close()


@pytest.fixture
def pool(shell):
    """A server and one worker, `node1`, with 4 cores and 4096 MiB."""
    shell.start_server()
    shell.start_worker()
    return shell
