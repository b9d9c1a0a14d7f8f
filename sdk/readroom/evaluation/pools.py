"""Runs jobs in this process, in several, or on a Ray cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import cv2

from readroom.core import extras
from readroom.core.errors import InputError, ReadroomError
from readroom.evaluation.work import Answerer, EvaluationJob, Outcome, Setup

Pending = Callable[[], Outcome]
CRASHED = Outcome("unreadable", reason="it crashed the process that read it")
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Pool:
    """Runs each job in this process, when its outcome is asked for. `size` is the number of other workers."""

    size = 0

    def __init__(self, setup: Setup) -> None:
        self._answerer = cache(lambda: Answerer(setup))

    def submit(self, job: EvaluationJob) -> Pending:
        """Starts or queues a job, and returns a function that waits for its outcome."""
        return lambda: self._answerer()(job)

    def close(self) -> None:
        pass


def open_pool(setup: Setup, workers: int, ray: str | None) -> Pool:
    """Returns a Ray cluster if an address is given, else processes if several workers are, else this process."""
    if ray:
        return RayPool(setup, ray)
    return ProcessPool(setup, workers) if workers > 1 else Pool(setup)


@lru_cache(maxsize=1)
def _worker_answerer(pickled_setup: bytes) -> Answerer:
    cv2.setNumThreads(1)
    return Answerer(pickle.loads(pickled_setup))


def _answer(pickled_setup: bytes, job: EvaluationJob) -> Outcome:
    """Answers a job in a worker.

    Ray may send this function by value, so it imports the module's own cache, which keeps the models loaded between
    jobs.
    """
    from readroom.evaluation.pools import _worker_answerer

    return _worker_answerer(pickled_setup)(job)


class ProcessPool(Pool):
    """Runs jobs in other processes on this machine, and survives a clip that crashes one."""

    def __init__(self, setup: Setup, size: int) -> None:
        try:
            self._setup = pickle.dumps(setup)
        except (pickle.PicklingError, AttributeError, TypeError):
            raise InputError("with several workers, the solver must be a function at the top of a module") from None
        for name in THREAD_LIMITS:
            os.environ.setdefault(name, "1")
        self.size, self._pool = size, _start(size)

    def submit(self, job: EvaluationJob) -> Pending:
        try:
            future = self._pool.submit(_answer, self._setup, job)
        except BrokenProcessPool:
            self._pool = _start(self.size)
            return self.submit(job)

        def outcome() -> Outcome:
            try:
                return future.result()
            except BrokenProcessPool:
                return self._alone(job)

        return outcome

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _alone(self, job: EvaluationJob) -> Outcome:
        """Runs a job in a process of its own. A crash fails every job in the pool, and this finds its cause."""
        with _start(1) as pool:
            try:
                pool.submit(os.getpid).result()
            except BrokenProcessPool:
                raise ReadroomError(
                    'workers can\'t start. In a script, evaluate under `if __name__ == "__main__":`.'
                ) from None
            try:
                return pool.submit(_answer, self._setup, job).result()
            except BrokenProcessPool:
                return CRASHED


def _start(size: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    """Makes a worker leave Ctrl-C to its parent, and exit if the parent is killed."""

    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave, daemon=True).start()


class RayPool(Pool):
    """Runs jobs on a Ray cluster. Clips travel with their jobs, so the nodes need no shared folder."""

    def __init__(self, setup: Setup, address: str) -> None:
        extras.require("ray", "a Ray cluster")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        self._ray, self._is_ours = ray, not ray.is_initialized()
        try:
            if self._is_ours:
                local = {"include_dashboard": False} if address == "local" else {}
                ray.init(address, logging_level="ERROR", log_to_driver=False, **local)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise InputError(f"can't join a Ray cluster at {address} ({error})") from None
        self.size = max(1, round(ray.cluster_resources().get("CPU", 1)))
        self._setup, self._remote = ray.cloudpickle.dumps(setup), ray.remote(max_retries=1)(_answer)

    def submit(self, job: EvaluationJob) -> Pending:
        try:
            media = tuple(each.read_bytes() if isinstance(each, Path) else each for each in job.media)
        except OSError as error:
            unreadable = Outcome("unreadable", reason=f"can't be read ({error.strerror})")
            return lambda: unreadable
        reference = self._remote.remote(self._setup, replace(job, media=media))

        def outcome() -> Outcome:
            try:
                return self._ray.get(reference)
            except self._ray.exceptions.WorkerCrashedError:
                return CRASHED
            except self._ray.exceptions.RayTaskError as error:
                raise ReadroomError(f"on the cluster: {error.cause}") from None

        return outcome

    def close(self) -> None:
        if self._is_ours:
            self._ray.shutdown()
