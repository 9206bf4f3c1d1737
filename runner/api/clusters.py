"""What a clustering run adds: a caution before it, and the winner's clusters as files after it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner.api.session import Session
from runner.api.setup import Setup
from runner.data.dataset import Dataset
from runner.engine.events import Lost
from runner.engine.portrait import PortraitJob
from runner.spec import Candidate, Prediction
from runner.stats.clusters import incomparable
from runner.store.files import write_csv


def cautions(setup: Setup) -> Iterator[str]:
    if caution := incomparable(setup.workspace.metric_nodes[0], setup.preview):
        yield f"warning: {caution}"


def describe_clusters(session: Session, winner: Candidate | None) -> None:
    """Write clusters.csv and cluster_profiles.csv, and store what the report draws."""
    store = session.store
    if winner is None:
        return
    (prediction,) = store.predictions(winner.id, "cv").values()
    rows = pd.concat([_identities(session.setup.dataset), assignments(prediction)], axis=1)
    write_csv(rows, store.folder / "clusters.csv")
    (portrait,) = session.scheduler.run([PortraitJob(winner, prediction.values)])
    if isinstance(portrait, Lost):
        portrait = {"error": f"describing the clusters {portrait.cause}"}
    store.set_meta(**{f"portrait/{winner.id}": portrait})
    if "error" in portrait:
        session.say(f"warning: {portrait['error']}")
    write_csv(pd.DataFrame(portrait.get("profile")), store.folder / "cluster_profiles.csv")


def _identities(dataset: Dataset) -> pd.DataFrame:
    names = list(filter(None, [dataset.roles.id, dataset.target]))
    ours = ("row", "cluster", "strength")
    theirs = dataset.frame[names].rename(columns=lambda n: f"{n}_given" if n in ours else n)
    return pd.concat([pd.DataFrame({"row": dataset.rows}), theirs], axis=1)


def assignments(prediction: Prediction) -> pd.DataFrame:
    """Each row's cluster, and its memberships or else the strength of its one membership."""
    table = pd.DataFrame({"cluster": prediction.values})
    if prediction.scores is None:
        return table
    names = [f"membership_{n}" for n in np.arange(prediction.scores.shape[1])]
    columns = names if prediction.probabilities else ["strength"]
    return table.join(pd.DataFrame(prediction.scores, columns=columns))
