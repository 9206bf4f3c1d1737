"""examples:
runner report outputs/2027-01-02/10-15-00 --figures pdf,png
runner report outputs/2027-01-02/10-15-00 --candidate c3fa1 --explain learning_curve,importance
runner report outputs/2027-01-02/10-15-00 --by region,age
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
    parser.add_argument(
        "--by",
        metavar="A,B",
        action="append",
        help="score the subgroups of these columns; for a study, the keys that make a method",
    )
    parser.add_argument("--metric", help="judge subgroups, or rank a study, by this")
    study = parser.add_argument_group("for a study")
    study.add_argument("--each-run", action="store_true", help="write each run's own report too")


def execute(args: Namespace) -> int:
    from runner.api.report import report
    from runner.cli.leaderboard import show_winner
    from runner.cli.subgroups import show_subgroups
    from runner.runs.folders import open_folder
    from runner.runs.run import Run

    opened = open_folder(args.run)
    keys = ("candidate", "explain", "figures", "by", "metric", "each_run")
    page = report(opened, **{key: getattr(args, key) for key in keys})
    if isinstance(opened, Run):
        show_winner(opened)
        if args.by:
            show_subgroups(opened, args.candidate)
        say()
    say(f"Report: {page}")
    return 0
