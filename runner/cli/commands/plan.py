"""example:
runner plan dataset=wine model=knn,tree 'model.n_neighbors=range(1,20)' scaler=standard,minmax
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_sweep
from runner.cli.startup import import_scikit_learn
from runner.cli.terminal import notice, print_table, say
from runner.formatting import format_bytes
from runner.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    add_sweep(parser)
    parser.add_argument(
        "--estimate", action="store_true", help="time a small pilot, and forecast time and memory"
    )


def execute(args: Namespace) -> int:
    import_scikit_learn()
    from runner.api.plan import plan

    found = plan(
        args.overrides,
        config_name=args.config_name,
        config_dir=args.config_dir,
        estimate=args.estimate,
    )
    for note in found.notes:
        notice(note)
    table = found.candidates
    skipped = int((table["status"] == "skipped").sum())
    print_table(
        table.astype(object).map(str, na_action="ignore").drop(columns=[] if skipped else ["note"])
    )
    say()
    print_table(found.fits)
    separate, needed = found.fits[["separate", "needed"]].sum()
    say(
        f"\n{counted(len(table), 'candidate')} ({skipped:,} skipped) "
        f"on {counted(found.folds, 'fold')}: {needed:,} fits needed, {separate - needed:,} saved."
    )
    for estimate in found.estimates:
        say(
            f"Forecast from a pilot on {estimate.pilot_rows:,} rows: "
            f"about {_duration(estimate.seconds)} on {counted(estimate.workers, 'worker')}, "
            f"{format_bytes(estimate.worker_bytes)} of memory for each, "
            f"and {format_bytes(estimate.stored_bytes)} of stored predictions."
        )
    return 0


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
