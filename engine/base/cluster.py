"""Running tasks on a Dask cluster. Patient data crosses the network to it: see docs/deployment.md."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

from .compiled import source_digest
from .errors import InputError

_CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Tasks are pure, so the scheduler may run again any that a lost worker held."""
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
        client: Client = ClosingClient(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, RuntimeError, TypeError, ValueError) as error:  # TypeError is for tls:// with no certificate
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address and any TLS settings."
        ) from None
    with client:
        try:
            digests = [client.run_on_scheduler(source_digest), *client.run(source_digest).values()]
        except ImportError:
            digests = ["none", "none"]
        if len(digests) < 2:
            raise InputError(f"The scheduler at {address} has no workers. Start some with `dask worker`.")
        if set(digests) != {source_digest()}:
            raise InputError("The cluster lacks this version of Sojourn. Install it on the scheduler and every worker.")
        yield client.get_executor(pure=False)
