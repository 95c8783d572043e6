import pytest

from fuselab._native import call, library


@pytest.fixture(params=library.variants())
def each_variant(request, monkeypatch):
    monkeypatch.setenv("FUSELAB_KERNELS", request.param)
    call._checked.cache_clear()
    yield request.param
    call._checked.cache_clear()
