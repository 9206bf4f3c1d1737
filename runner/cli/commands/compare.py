"""examples:
runner compare baseline last
runner compare outputs/2027-01-02/* --top 10
runner compare run-a run-b --metric brier --by model --format latex
runner compare study --by model,resampling --pivot dataset --format markdown
"""

from argparse import ArgumentParser, Namespace

from runner.cli.arguments import add_format


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="a run or a study: its folder, its name, or last"
    )
    parser.add_argument("--metric", help="rank by this, computed from the stored predictions")
    parser.add_argument(
        "--by", metavar="A,B", action="append", help="a row per method, which these keys make"
    )
    parser.add_argument(
        "--pivot", choices=["dataset"], help="a row per data set, and a column per method"
    )
    parser.add_argument("--top", type=int, metavar="N", help="keep the best N")
    add_format(parser)


def execute(args: Namespace) -> int:
    from runner.api.compare import compare
    from runner.cli.comparison import show_comparison

    found = compare(args.runs, metric=args.metric, by=args.by, top=args.top, pivot=args.pivot)
    show_comparison(found, args.format)
    return 0
