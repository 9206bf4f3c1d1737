"""Candidates, their engine results and their pipelines, all in this process."""

from runner.config.arguments import parse_arguments
from runner.engine.events import Done
from runner.engine.jobs import ScoreJob
from runner.engine.prepare import compose, prepare


def prepared(*overrides, **keys):
    request = parse_arguments(overrides, None, {"holdout": 0, **keys})
    (sweep,) = compose(request, None, None)
    return prepare(sweep, request)


def engine_results(setup):
    """Each candidate's result on each fold, by its id."""
    candidates, events = [c for c in setup.candidates.grid if not c.skipped], []
    for split in setup.folds.splits:
        ScoreJob(candidates, split).run(setup.workspace, events.append)
    results = [result for event in events if isinstance(event, Done) for result in event.results]
    return {c.id: [result for result in results if result.candidate == c.id] for c in candidates}


def preprocessed(frame, *overrides, new=None, **keys):
    """The training rows, and `new` ones, as the model gets them. The target is `y`."""
    setup = prepared(frame, *overrides, **{"target": "y", "scaler": "none", **keys})
    (candidate,) = setup.candidates.grid
    train, test = setup.dataset.frame, frame if new is None else new
    target = train["y"].to_numpy()
    for _, step in setup.workspace.registry.pipeline(candidate).steps[:-1]:
        if hasattr(step, "fit_resample"):
            train, target = step.fit_resample(train, target)
        elif step != "passthrough":
            train, test = step.fit_transform(train, target), step.transform(test)
    return train.to_frame(), test.to_frame()
