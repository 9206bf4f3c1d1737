"""examples:
runner predict outputs/2027-01-02/10-15-00 new.csv -o predictions.csv
runner predict outputs/2027-01-02/10-15-00 new.xlsx -o out.parquet --keep Name,Region
runner predict RUN customers.csv --top 10% --reasons 3 -o call-list.csv
runner predict RUN houses.csv --interval 0.9
runner predict RUN test.csv --keep Id --rename probability=Churn --submission -o submission.csv
"""

from argparse import ArgumentParser, Namespace

from runner.cli.predicting import add_options, options_of, show_predictions
from runner.cli.startup import import_scikit_learn


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run: its folder, its name, or last")
    parser.add_argument("file", metavar="FILE", help="a table with the predictors' columns")
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="how to read it: dataset.sheet=2"
    )
    parser.add_argument(
        "--output", "-o", metavar="OUT", help=".csv or .parquet; else CSV is printed"
    )
    parser.add_argument("--candidate", metavar="ID", help="fit and use this one, not the winner")
    add_options(parser)


def execute(args: Namespace) -> int:
    import_scikit_learn()
    from runner.api.predict import predict

    options = {"candidate": args.candidate, "overrides": args.overrides, **options_of(args)}
    show_predictions(predict(args.run, args.file, args.output, **options), args.output)
    return 0
