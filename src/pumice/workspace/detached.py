"""A workspace that stands on a project's id and one store, as a server has no working directory."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from pumice.code.checkout import Checkout
from pumice.code.identity.project import Project
from pumice.code.sources import Check
from pumice.records.eligibility import Verdict
from pumice.records.history import History
from pumice.records.layout import BUILT_IN, DEFAULT_ROOT, Mount
from pumice.records.model import digest_of
from pumice.stores.port import Store
from pumice.system.config import Config, Home
from pumice.workspace.index.memories import VERSION
from pumice.workspace.workspace import Workspace

Lock = Callable[[], AbstractContextManager[object]]


class Detached(Workspace):
    """It has no settings, personal memories or connections, so it can give none of them away."""

    shows_code = False

    def __init__(
        self,
        home: Home,
        ids: Sequence[str],
        store: Store,
        *,
        checkout: Checkout | None = None,
        lock: Lock | None = None,
        author: str = "",
        agent: str = "",
    ) -> None:
        """`ids` are the project's, the present one first. `lock` keeps other writers out."""
        self.home, self.agent, self.author = home, agent, author
        self.dry_run, self.connections_known = False, True
        self.has_code = checkout is not None
        self.config = Config(home.config, {})
        tree = checkout or Checkout(home.state / "no-checkout")
        self.start = tree.root
        self.project = Project(ids[0], "explicit", tree.root, tree, tuple(ids[1:]))
        self.built_in = Mount(BUILT_IN, store, DEFAULT_ROOT, self.project.keys, "the server")
        self.mounts = [self.built_in]
        self._notices = []
        self._trust_remote = 0
        self._lock = lock or super().locked
        self.judged: set[str] = set()
        """The ids of the memories that an answer may rest on."""

    @property
    def index_file(self) -> Path:
        # It lies beside the user's own catalogs, where `forget` finds it.
        view = digest_of(str(self.home.state), *self.project.keys)[:8]
        return self.home.cache / "memories" / f"{self.project.key}-{view}-v{VERSION}.sqlite"

    def locked(self) -> AbstractContextManager[object]:
        return self._lock()

    def refresh(self, *, thorough: bool = False) -> None:
        super().refresh()
        # With its one store away there is nothing to fall back on.
        for error in self.scan.unreachable.values():
            raise error
        if not self.has_code:
            self.world = self.world._replace(check=lambda anchor, _: Check("match", anchor))

    def claim_folder(self) -> None:
        pass

    def _judge(self, history: History) -> Verdict | None:
        self.judged.add(history.memory)
        return super()._judge(history)
