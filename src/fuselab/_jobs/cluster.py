"""Spreading jobs over a Dask cluster whose workers see the same files."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any

from .._core.errors import FuselabError, require, warn
from .job import Job, Outcome
from .runner import Mapper, lost


def on_cluster(address: str) -> Mapper:
    """A mapper for the scheduler at ``address``. The jobs' paths must be absolute."""
    return partial(_spread, require("distributed", extra="cluster", purpose="a cluster"), address)


def _spread(
    dask: Any, address: str, attempt: Callable[[Job], Outcome], jobs: Iterable[Job]
) -> Iterator[Outcome]:
    try:
        dask.comm.get_address_host_port(address)  # a client left with a malformed one hangs
        client = dask.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FuselabError(
            f"{address}: no Dask scheduler answers there",
            "start one, or check the address, which looks like tcp://HOST:8786",
        ) from error
    with client:
        if not client.nthreads():
            warn(f"{address}: has no workers yet, so the run waits for one")
        run = partial(_until_all_end, dask, client, address, attempt)
        suspects = yield from run(jobs)
        # Dask blames a death on every job that the worker held, so each is tried alone.
        for job in suspects:
            if len(suspects) == 1 or (yield from run([job])):
                yield lost(job)


def _until_all_end(
    dask: Any, client: Any, address: str, attempt: Callable[[Job], Outcome], jobs: Iterable[Job]
) -> Generator[Outcome, None, list[Job]]:
    """Yield outcomes as they come, and return the jobs that Dask gave up as their workers died."""
    # Dask searches arguments for tasks and futures; inside a partial, a job is left alone.
    running = {client.submit(partial(attempt, job), pure=False): job for job in jobs}
    suspects = []
    for future in dask.as_completed(running, loop=client.loop):
        try:
            outcome = future.result()
        except dask.KilledWorker:
            suspects.append(running[future])
            continue
        except FuselabError:
            raise
        except Exception as error:  # a job's own failures are in its outcome, never here
            raise FuselabError(
                f"{address}: the cluster failed ({error!r})",
                "check that its scheduler and workers are up and have fuselab installed, "
                "then run again to resume",
            ) from error
        finally:
            future.release()  # or Dask would do the job again if the worker with its outcome died
        yield outcome
    return suspects
