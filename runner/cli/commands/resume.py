"""examples:
runner resume outputs/2027-01-02/10-15-00
runner resume outputs/2027-01-02/10-15-00 model.C=0.1,1,10,100
runner resume study dataset=wine seed=2
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_overrides
from runner.cli.startup import import_scikit_learn
from runner.engine.executors.processes import warm_up


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="a run or a study: its folder, its name, or last"
    )
    add_overrides(parser)
    parser.add_argument("--multirun", "-m", action="store_true", help="accepted, and not needed")


def execute(args: Namespace) -> int:
    warm_up()
    import_scikit_learn()
    from runner.api.resume import resume
    from runner.cli.leaderboard import show

    outcome = resume(args.run, args.overrides, config_dir=args.config_dir)
    show(outcome)
    return int(outcome.failed)
