"""Running tasks on a Dask cluster. Patient data crosses the network to it: see docs/deployment.md."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .source import engine_digest

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10


class Cluster(Executor):
    """Tasks are pure, so the scheduler may run again any that a lost worker held.

    If the scheduler itself is lost, its tasks are cancelled, and the next task connects and checks afresh.
    """

    def __init__(self, address: str) -> None:
        self._address, self._lock = address, threading.Lock()
        self._connect()

    def _connect(self) -> None:
        with ExitStack() as on_failure:
            client = _client_of(self._address)
            on_failure.callback(client.close)
            _require_workers_like_us(client, self._address)
            on_failure.pop_all()
        self._client, self._connection = client, client.scheduler_comm

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        with self._lock:
            if self._client.status != "running" or self._client.scheduler_comm is not self._connection:
                self._client.close()
                self._connect()
            future: Future[Any] = self._client.get_executor(pure=False).submit(task, *arguments, **keywords)
            return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()


def _client_of(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. Install Sojourn with its extra: pip install '.[dask]'.") from None

    class ClosingClient(Client):
        def start(self, **options: object) -> None:
            """Left open after failing to connect, a client holds up the program's exit, and prints a traceback."""
            with ExitStack() as on_failure:
                on_failure.callback(self.close)
                Client.start(self, **options)
                on_failure.pop_all()

    try:
        return ClosingClient(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, RuntimeError, TypeError, ValueError) as error:  # TypeError is for tls:// with no certificate
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address and any TLS settings."
        ) from None


def _require_workers_like_us(client: "Client", address: str) -> None:
    try:
        digests = [client.run_on_scheduler(engine_digest), *client.run(engine_digest).values()]
    except ImportError:
        digests = ["none", "none"]
    if len(digests) < 2:
        raise InputError(f"The scheduler at {address} has no workers. Start some with `dask worker`.")
    if set(digests) != {engine_digest()}:
        raise InputError("The cluster lacks this version of Sojourn. Install it on the scheduler and every worker.")
