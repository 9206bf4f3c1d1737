"""examples:
runner predict outputs/2027-01-02/10-15-00 new.csv -o predictions.csv
runner predict outputs/2027-01-02/10-15-00 new.xlsx -o out.parquet --keep Name,Region
runner predict RUN customers.csv --top 10% --reasons 3 -o call-list.csv
runner predict RUN houses.csv --interval 0.9
runner predict RUN test.csv --keep Id --rename probability=Churn --submission -o submission.csv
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
    add = parser.add_argument
    add("--reasons", metavar="N", type=int, help="the N columns that moved each prediction most")
    add(
        "--interval",
        metavar="LEVEL",
        type=float,
        help="such as 0.9: low and high, or likely labels",
    )
    add("--sort", action="store_true", help="the highest prediction or probability first")
    add("--top", metavar="N", help="sort, and keep N rows, or a share such as 0.1")
    add("--ascending", action="store_true", help="sort with the lowest first")
    add("--label", help="the class to sort by and to explain, if not the positive one")
    add("--rename", metavar="[OLD=]NEW", action="append", help="OLD is prediction unless given")
    add("--submission", action="store_true", help="write only the id, kept and renamed columns")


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
        reasons=args.reasons,
        interval=args.interval,
        sort=args.sort,
        top=args.top,
        ascending=args.ascending,
        label=args.label,
        rename=args.rename,
        submission=args.submission,
    )
    deliver(table, args.output)
    scores = {name: value for name, value in table.attrs["scores"].items() if value is not None}
    for name, value in scores.items():
        (say if args.output else notice)(f"{name:<{max(map(len, scores))}}  {format_score(value)}")
    return 0
