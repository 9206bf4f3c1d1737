"""examples:
runner report outputs/2027-01-02/10-15-00 --figures pdf,png
runner report outputs/2027-01-02/10-15-00 --candidate c3fa1 --explain learning_curve,importance
runner report study --by model,resampling
"""

from argparse import ArgumentParser, Namespace

from runner.cli.terminal import say
from runner.spec import EXPLANATIONS, FIGURE_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="a run or a study: its folder, its name, or last"
    )
    parser.add_argument("--candidate", metavar="ID", help="draw this one instead of the winner")
    parser.add_argument(
        "--explain",
        metavar="A,B",
        default=(),
        help=f"fit again for: {', '.join(EXPLANATIONS)}, or all. This runs the run's classes",
    )
    parser.add_argument("--figures", metavar="A,B", help=f"formats: {', '.join(FIGURE_FORMATS)}")
    study = parser.add_argument_group("for a study")
    study.add_argument("--by", metavar="A,B", action="append", help="the keys that make a method")
    study.add_argument("--metric", help="rank by this, computed from the stored predictions")
    study.add_argument("--each-run", action="store_true", help="write each run's own report too")


def execute(args: Namespace) -> int:
    from runner.api.report import report
    from runner.cli.leaderboard import show_winner
    from runner.runs.run import Run, open_folder

    opened = open_folder(args.run)
    keys = ("candidate", "explain", "figures", "by", "metric", "each_run")
    page = report(opened, **{key: getattr(args, key) for key in keys})
    if isinstance(opened, Run):
        show_winner(opened)
        say()
    say(f"Report: {page}")
    return 0
