"""examples:
runner predict outputs/2027-01-02/10-15-00 new.csv -o predictions.csv
runner predict outputs/2027-01-02/10-15-00 new.xlsx -o out.parquet --keep Name,Region
"""

from argparse import ArgumentParser, Namespace

from runner.cli.terminal import notice, say
from runner.formatting import format_score


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("file", metavar="FILE", help="a table with the predictors' columns")
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="how to read it: dataset.sheet=2"
    )
    parser.add_argument(
        "--output", "-o", metavar="OUT", help=".csv or .parquet; else CSV is printed"
    )
    parser.add_argument("--candidate", metavar="ID", help="fit and use this one, not the winner")
    parser.add_argument(
        "--keep", metavar="COLS", action="append", default=[], help="columns to copy to the output"
    )


def execute(args: Namespace) -> int:
    from runner.api.predict import predict
    from runner.cli.terminal import deliver

    table = predict(
        args.run,
        args.file,
        args.output,
        candidate=args.candidate,
        keep=args.keep,
        overrides=args.overrides,
    )
    deliver(table, args.output)
    scores = {name: value for name, value in table.attrs["scores"].items() if value is not None}
    for name, value in scores.items():
        (say if args.output else notice)(f"{name:<{max(map(len, scores))}}  {format_score(value)}")
    return 0
