"""examples:
runner report outputs/2027-01-02/10-15-00 --figures pdf,png
runner report outputs/2027-01-02/10-15-00 --candidate c3fa1 --explain learning_curve,importance
"""

from argparse import ArgumentParser, Namespace

from runner.cli.terminal import say
from runner.spec import EXPLANATIONS, FIGURE_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run, or a folder of runs")
    parser.add_argument("--candidate", metavar="ID", help="draw this one instead of the winner")
    parser.add_argument(
        "--explain",
        metavar="A,B",
        default=(),
        help=f"fit again for: {', '.join(EXPLANATIONS)}, or all. This runs the run's classes",
    )
    parser.add_argument("--figures", metavar="A,B", help=f"formats: {', '.join(FIGURE_FORMATS)}")


def execute(args: Namespace) -> int:
    from runner.api.report import report
    from runner.cli.leaderboard import show_winner
    from runner.runs.run import runs_in

    for run in runs_in(args.run):
        page = report(run, candidate=args.candidate, explain=args.explain, figures=args.figures)
        show_winner(run)
        say(f"\nReport: {page}")
    return 0
