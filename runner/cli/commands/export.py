"""examples:
runner export outputs/2027-01-02/10-15-00 predictions -o out-of-fold.csv
runner export outputs/2027-01-02/10-15-00 config -o second.yaml --candidate c3fa1
runner export outputs/2027-01-02/10-15-00 model -o churn-model
runner export study bundle -o supplement
"""

from argparse import ArgumentParser, Namespace
from shlex import quote

from runner.cli.terminal import notice
from runner.spec import EXPORTS
from runner.standard_streams import print_data


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="a run or a study: its folder, its name, or last"
    )
    parser.add_argument("what", metavar="WHAT", help=", ".join(EXPORTS))
    parser.add_argument(
        "--output",
        "-o",
        metavar="OUT",
        help=".csv, .parquet or .yaml, else it is printed; for a model or a bundle, a new folder",
    )
    parser.add_argument("--candidate", metavar="ID", help="this one instead of the winner")
    parser.add_argument(
        "--keep", metavar="COLS", action="append", default=[], help="columns to copy to predictions"
    )
    parser.add_argument(
        "--without-data", action="store_true", help="put only the tables' hashes in a bundle"
    )


def execute(args: Namespace) -> int:
    from runner.api.export import export
    from runner.cli.terminal import deliver
    from runner.files import yaml_text

    made = export(
        args.run,
        args.what,
        args.output,
        candidate=args.candidate,
        keep=args.keep,
        with_data=not args.without_data,
    )
    for note in made.notes if args.what in ("model", "bundle") else ():
        notice(note)
    if args.what == "model":
        script = quote(str(made.folder / "predict.py"))
        notice(
            f"Wrote {args.output}, with model_card.md. To use it: python {script} new.csv out.csv"
        )
    elif args.what == "bundle":
        data = " --data PATH" if args.without_data else ""
        notice(f"Wrote {args.output}. To check it: runner reproduce {quote(args.output)}{data}")
    elif args.what != "config":
        deliver(made, args.output)
    elif args.output:
        notice(f"Wrote {args.output}")
    else:
        print_data(yaml_text(made))
    return 0
