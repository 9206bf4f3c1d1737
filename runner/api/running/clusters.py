"""What a clustering run adds: a caution before it, and the winner's clusters as files after it."""

from collections.abc import Iterator

import pandas as pd

from runner.api.running.session import Session
from runner.api.running.setup import Setup
from runner.api.stored.outputs import assignments, beside
from runner.engine.events import Lost
from runner.engine.portrait import PortraitJob
from runner.spec import Candidate
from runner.stats.clusters import incomparable
from runner.store.files import write_csv


def cautions(setup: Setup) -> Iterator[str]:
    if caution := incomparable(setup.workspace.metric_nodes[0], setup.preview):
        yield f"warning: {caution}"


def describe_clusters(session: Session, winner: Candidate | None) -> None:
    """Write clusters.csv and cluster_profiles.csv, and store what the report draws."""
    store, dataset = session.store, session.setup.dataset
    if winner is None:
        return
    (prediction,) = store.predictions(winner.id, "cv").values()
    given = dataset.frame[list(filter(None, [dataset.roles.id, dataset.target]))]
    ours = assignments(prediction).assign(row=dataset.rows)
    write_csv(beside(given, ours, first=["row"]), store.folder / "clusters.csv")
    (portrait,) = session.scheduler.run([PortraitJob(winner, prediction.values)])
    if isinstance(portrait, Lost):
        portrait = {"error": f"describing the clusters {portrait.cause}"}
    store.set_meta(**{f"portrait/{winner.id}": portrait})
    if "error" in portrait:
        session.say(f"warning: {portrait['error']}")
    write_csv(pd.DataFrame(portrait.get("profile")), store.folder / "cluster_profiles.csv")
