"""examples:
runner compare outputs/2027-01-02/* --top 10
runner compare run-a run-b --metric brier --by model --format latex
"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run, or a folder of runs")
    parser.add_argument("--metric", help="rank by this, computed from the stored predictions")
    parser.add_argument("--by", metavar="KEY", help="keep the best candidate of each value")
    parser.add_argument("--top", type=int, metavar="N", help="keep the best N")
    parser.add_argument(
        "--format", choices=["table", "csv", "json", "markdown", "latex"], default="table"
    )


def execute(args: Namespace) -> int:
    from runner.api.compare import compare
    from runner.cli.comparison import show_comparison

    show_comparison(compare(args.runs, metric=args.metric, by=args.by, top=args.top), args.format)
    return 0
