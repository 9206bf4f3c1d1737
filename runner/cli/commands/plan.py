"""example:
runner plan dataset=wine model=knn,random_forest 'model.n_neighbors=range(1,20)' scaler=standard,minmax
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_sweep
from runner.cli.terminal import notice, print_frame, say


def add_arguments(parser: ArgumentParser) -> None:
    add_sweep(parser)


def execute(args: Namespace) -> int:
    from runner.api.plan import plan

    found = plan(args.overrides, config_name=args.config_name, config_dir=args.config_dir)
    for note in found.notes:
        notice(note)
    table = found.candidates
    skipped = int((table["status"] == "skipped").sum())
    print_frame(
        table.astype(object).map(str, na_action="ignore").drop(columns=[] if skipped else ["note"])
    )
    say()
    print_frame(found.fits)
    separate, needed = found.fits[["separate", "needed"]].sum()
    say(
        f"\n{len(table):,} candidate{'s' * (len(table) != 1)} ({skipped:,} skipped) on {found.folds:,} folds: "
        f"{needed:,} fits needed, {separate - needed:,} saved."
    )
    return 0
